package session

import (
	"os"
	"reflect"
	"strings"

	"github.com/horizon-browser/sdk/remote"
	"github.com/horizon-browser/sdk/webdriver"
)

// buildVariables are, for each CI, the variables whose values name one run.
var buildVariables = [][]string{
	{"HORIZON_BROWSER_BUILD"},
	{"GITHUB_WORKFLOW", "GITHUB_REPOSITORY", "GITHUB_RUN_NUMBER"},
	{"CI_PROJECT_PATH", "CI_PIPELINE_IID"},
	{"CIRCLE_PROJECT_REPONAME", "CIRCLE_BUILD_NUM"},
	{"BUILDKITE_PIPELINE_SLUG", "BUILDKITE_BUILD_NUMBER"},
	{"BUILD_DEFINITIONNAME", "BUILD_BUILDNUMBER"}, // Azure Pipelines
	{"BITBUCKET_REPO_FULL_NAME", "BITBUCKET_BUILD_NUMBER"},
	{"TEAMCITY_BUILDCONF_NAME", "BUILD_NUMBER"},
	{"JOB_NAME", "BUILD_NUMBER"}, // Jenkins
}

// defaultBuild returns the name of the CI's run, or "".
func defaultBuild() string {
	for _, names := range buildVariables {
		var parts []string
		for _, name := range names {
			if value := strings.TrimSpace(os.Getenv(name)); value != "" {
				parts = append(parts, value)
			}
		}
		if len(parts) == len(names) {
			return label(strings.Join(parts, " "))
		}
	}
	return ""
}

// withBuild returns the capabilities of request, and the request as it was sent.
// One without a build gets the default, unless its target's extensions name their own.
func withBuild(adapter remote.Adapter, request remote.Request) (remote.Request, webdriver.Capabilities, error) {
	capabilities, err := adapter.Capabilities(request)
	named := request
	if named.Build = defaultBuild(); err != nil || request.Build != "" || named.Build == "" {
		return request, capabilities, err
	}
	if more, err := adapter.Capabilities(named); err == nil && onlyAdds(capabilities, more) {
		return named, more, nil
	}
	return request, capabilities, nil
}

// onlyAdds reports whether after has every value of before that is not empty.
func onlyAdds(before, after map[string]any) bool {
	for key, value := range before {
		inner, isObject := value.(map[string]any)
		innerAfter, _ := after[key].(map[string]any)
		if isObject && !onlyAdds(inner, innerAfter) || !isObject && value != "" && !reflect.DeepEqual(value, after[key]) {
			return false
		}
	}
	return true
}
