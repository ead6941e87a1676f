// Package tunnelsuite tests tunnels from end to end, on loopback alone. The
// providers' programs are stand-ins: real processes that take the documented
// flags and refuse others. The browsers can reach a site only through them.
package tunnelsuite
