package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/horizon-browser/sdk/credentials"
	"github.com/horizon-browser/sdk/credentials/keychain"
	"github.com/horizon-browser/sdk/internal/fault"
	"github.com/horizon-browser/sdk/internal/textfile"
	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/session/browser"
)

// machineStores are the stores as a command that has just started sees them.
func machineStores() credentials.Stores {
	return credentials.Stores{Session: credentials.NewMemory(), Keychain: keychain.New()}
}

func (a *app) credentialsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "credentials",
		Short:   "Save, delete and check providers' credentials",
		Example: "  horizon-browser credentials set browserstack\n  horizon-browser credentials status",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(a.credentialsSetCommand(), a.credentialsClearCommand(), a.credentialsStatusCommand())
	return cmd
}

// providerAndName does not repeat a surplus argument, which is likely a secret.
func providerAndName(_ *cobra.Command, args []string) error {
	if len(args) == 0 || len(args) > 2 {
		return errors.New("give a provider and, optionally, the name of one of its credentials; a value is never an argument")
	}
	return nil
}

// chosenReferences returns the credentials that [PROVIDER [NAME]] selects.
func chosenReferences(config remote.Config, args []string) ([]credentials.Reference, error) {
	switch len(args) {
	case 0:
		return config.References(), nil
	case 1:
		provider, err := config.Provider(args[0])
		return provider.References(args[0]), err
	}
	ref, err := config.Reference(args[0], args[1])
	return []credentials.Reference{ref}, err
}

func (a *app) credentialsSetCommand() *cobra.Command {
	var variable string
	var toKeychain bool
	cmd := &cobra.Command{
		Use:   "set PROVIDER [NAME]",
		Short: "Save a credential in the keychain, or bind it to a variable",
		Long: `Save a credential in the keychain, from a hidden prompt or from standard input.
Without NAME, ask for each of the provider's credentials. A credential that has
no binding gets one in the configuration file.`,
		Example: `  horizon-browser credentials set browserstack --keychain
  pass show browserstack | horizon-browser credentials set browserstack access-key
  horizon-browser credentials set browserstack access-key --env BROWSERSTACK_ACCESS_KEY`,
		Args: providerAndName,
		RunE: func(cmd *cobra.Command, args []string) error {
			path, config, err := a.readConfig()
			if err != nil {
				return err
			}
			refs, err := chosenReferences(config, args)
			_, interactive := a.terminalInput()
			toVariable := cmd.Flags().Changed("env")
			switch {
			case err != nil:
				return err
			case toVariable && toKeychain:
				return fault.Errorf(errUsage, "give --env or --keychain, not both")
			case len(refs) == 0:
				return fault.Errorf(errUsage, "provider %s needs no credential; to give it one, set its authentication in %s", args[0], path)
			case len(refs) > 1 && (toVariable || !interactive):
				return fault.Errorf(errUsage, "name one credential after the provider: %s or %s", refs[0].Name, refs[1].Name)
			case toVariable:
				return a.bindVariable(cmd.Context(), path, refs[0], variable)
			}
			for _, ref := range refs {
				if err := a.saveInKeychain(cmd.Context(), path, config, ref, toKeychain); err != nil {
					return err
				}
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&variable, "env", "", "bind the credential to this environment `variable`, and save no value")
	cmd.Flags().BoolVar(&toKeychain, "keychain", false, "move a credential that is bound to another store")
	return cmd
}

func (a *app) bindVariable(ctx context.Context, path string, ref credentials.Reference, variable string) error {
	if holder := variableHolding(variable); holder != "" {
		return fault.Errorf(errUsage, "--env was given the value of %s, so nothing was written; give the variable's name, without $", holder)
	}
	previous := ref.Binding
	ref.Binding = credentials.Binding{Store: credentials.StoreEnvironment, Slot: variable}
	if _, err := remote.Bind(ctx, path, ref, browser.Adapters()...); err != nil {
		return err
	}
	if previous.Store == credentials.StoreKeychain {
		fmt.Fprintf(a.stderr, "Any value in the keychain slot %s is still there.\n", previous.Slot)
	}
	_, err := fmt.Fprintf(a.stdout, "Bound %s of %s to the variable %s.\n", ref.Name, ref.Provider, variable)
	return err
}

// variableHolding catches --env $KEY, which the shell turns into the secret. It
// returns a variable whose value is text, unless text names a variable itself.
func variableHolding(text string) string {
	if _, isName := os.LookupEnv(text); isName || text == "" {
		return ""
	}
	for _, pair := range os.Environ() {
		if name, value, _ := strings.Cut(pair, "="); value == text {
			return name
		}
	}
	return ""
}

func (a *app) saveInKeychain(ctx context.Context, path string, config remote.Config, ref credentials.Reference, move bool) error {
	bound := ref.Binding.Store == credentials.StoreKeychain
	if !bound {
		if ref.Binding.Store != "" && !move {
			return fault.Errorf(errUsage, "%s of %s is bound to the %s store, which this command cannot fill; add --keychain to move it", ref.Name, ref.Provider, ref.Binding.Store)
		}
		ref.Binding = credentials.Binding{Store: credentials.StoreKeychain}
		rebound, err := config.WithBinding(ref, browser.Adapters()...)
		if err != nil {
			return err
		}
		ref.Binding = rebound.Providers[ref.Provider].CredentialBindings[ref.Name]
	}
	// Nobody should type a secret only to hear that it cannot be saved.
	stores := machineStores()
	switch readiness := stores.Readiness(ctx, ref); readiness.State {
	case credentials.Locked:
		return fault.Errorf(credentials.ErrLocked, "%s", readiness.Advice)
	case credentials.Unavailable:
		return fault.Errorf(credentials.ErrUnavailable, "%s", readiness.Advice)
	}
	// The prompt shows api_endpoint too, as an imported profile may have chosen it.
	secret, err := a.readSecret(ctx, fmt.Sprintf("%s for %s at %s: ", ref.Name, ref.Provider, describeProvider(config.Providers[ref.Provider])))
	if err != nil {
		return err
	}
	// The value goes first, so that a failure leaves the old binding working.
	if err := stores.Set(ctx, ref, secret); err != nil {
		return err
	}
	if !bound {
		if _, err := remote.Bind(ctx, path, ref, browser.Adapters()...); err != nil {
			return fmt.Errorf("the value is in the keychain slot %s, but is not bound yet: %w", ref.Binding.Slot, err)
		}
	}
	_, err = fmt.Fprintf(a.stdout, "Saved %s of %s in the keychain slot %s.\n", ref.Name, ref.Provider, ref.Binding.Slot)
	return err
}

func (a *app) terminalInput() (fd int, ok bool) {
	file, ok := a.stdin.(*os.File)
	if !ok {
		return 0, false
	}
	return int(file.Fd()), term.IsTerminal(int(file.Fd()))
}

func (a *app) readSecret(ctx context.Context, prompt string) (credentials.Secret, error) {
	read := func() ([]byte, error) { return textfile.Read(a.stdin, credentials.MaxSecretBytes) }
	if fd, ok := a.terminalInput(); ok {
		state, err := term.GetState(fd)
		if err != nil {
			return credentials.Secret{}, err
		}
		defer fmt.Fprintln(a.stderr)
		defer term.Restore(fd, state) //nolint:errcheck // After Ctrl-C the read never returns to restore the echo.
		fmt.Fprint(a.stderr, prompt)
		read = func() ([]byte, error) { return term.ReadPassword(fd) }
	}
	var value []byte
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return credentials.Secret{}, ctx.Err()
	case err := <-done:
		if err != nil {
			return credentials.Secret{}, fault.Errorf(credentials.ErrInvalid, "nothing was saved; standard input: %w", err)
		}
		return credentials.NewSecret(string(value)), nil
	}
}

func (a *app) credentialsClearCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "clear PROVIDER [NAME]",
		Short:   "Delete credentials from the keychain; their bindings stay",
		Example: "  horizon-browser credentials clear browserstack\n  horizon-browser credentials clear browserstack access-key",
		Args:    providerAndName,
		RunE: func(cmd *cobra.Command, args []string) error {
			_, config, err := a.readConfig()
			if err != nil {
				return err
			}
			refs, err := chosenReferences(config, args)
			if err != nil {
				return err
			}
			var failures []error
			for _, ref := range refs {
				failures = append(failures, a.clearCredential(cmd.Context(), ref))
			}
			return errors.Join(failures...)
		},
	}
}

func (a *app) clearCredential(ctx context.Context, ref credentials.Reference) error {
	switch ref.Binding.Store {
	case credentials.StoreEnvironment:
		return fault.Errorf(errUsage, "%s of %s comes from the environment; run `unset %s`", ref.Name, ref.Provider, ref.Binding.Slot)
	case credentials.StoreSession:
		return fault.Errorf(errUsage, "%s of %s lives in the host that it was entered in; clear it in that console, or stop the host", ref.Name, ref.Provider)
	case credentials.StoreKeychain:
		if err := machineStores().Clear(ctx, ref); err != nil {
			return err
		}
	}
	_, err := fmt.Fprintf(a.stdout, "%s of %s has no value now.\n", ref.Name, ref.Provider)
	return err
}

func (a *app) credentialsStatusCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "status [PROVIDER]",
		Short:   "Show whether each credential is ready, missing, locked or unavailable",
		Long:    "Show the state of each credential. It shows no value, opens no prompt and contacts no provider.",
		Example: "  horizon-browser credentials status\n  horizon-browser credentials status browserstack --json",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, config, err := a.readConfig()
			if err != nil {
				return err
			}
			refs, err := chosenReferences(config, args)
			if err != nil {
				return err
			}
			states := machineStores().ReadinessOfAll(cmd.Context(), refs)
			if asJSON {
				return printJSON(a.stdout, states)
			}
			rows := [][]string{{"PROVIDER", "CREDENTIAL", "STORE", "SLOT", "STATE"}}
			for _, s := range states {
				rows = append(rows, []string{s.Provider, s.Name, cmp.Or(string(s.Binding.Store), "-"), cmp.Or(s.Binding.Slot, "-"), string(s.State)})
			}
			err = printTable(a.stdout, rows)
			for _, s := range states {
				if s.Advice != "" {
					fmt.Fprintln(a.stderr, printable(s.Advice))
				}
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
