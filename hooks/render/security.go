package render

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/hooks/render/config"
)

// keyStoresScript makes the key stores, and leaves a loop behind that makes them again when the
// Secret changes. Druid then reloads its certificate, so a renewal needs no restart.
func keyStoresScript() string {
	convert := config.ProgramCommand(config.KeyStoresProgram, api.CredentialsPath, api.KeyStoresPath)
	return `convert() { ` + strings.Join(convert, " ") + `; }
digest() { cat ` + api.CredentialsPath + `/*.crt ` + api.CredentialsPath + `/tls.key | sha256sum; }
converted=$(digest)
convert || exit 1
while sleep 15; do
  present=$(digest)
  [ "$present" = "$converted" ] || { convert && converted=$present; }
done &
`
}

// secure adapts a pod's probes and its drain to TLS and authentication.
func secure(pod *corev1.PodTemplateSpec, cluster *api.Cluster, g *api.Group) {
	// From Druid 35 a request must name a host that the certificate covers, which a pod's address is not.
	anyPod := "probe." + cluster.PodDomain()
	drain := config.ProgramCommand(config.DrainProgram, strconv.Itoa(int(cluster.Port(g.Role))), seconds(g.DrainTimeout), anyPod)
	main := &pod.Spec.Containers[0]
	if cluster.Spec.TLS != nil {
		drain = append(drain, config.TrustStorePath)
		mount(pod, api.KeyStoresVolume, api.KeyStoresPath, inMemory())
		for _, probe := range []*corev1.Probe{main.StartupProbe, main.LivenessProbe, main.ReadinessProbe} {
			get := probe.HTTPGet
			get.Scheme, get.Port.StrVal = corev1.URISchemeHTTPS, cluster.Scheme()
			get.HTTPHeaders = []corev1.HTTPHeader{{Name: "Host", Value: anyPod}}
		}
	}
	if g.Role.IsWorker() && (cluster.Spec.TLS != nil || cluster.BasicAuthentication() != nil) {
		main.Lifecycle.PreStop.Exec.Command = drain
	}
	if sealsCredentials(main) {
		mount(pod, api.SealedVolume, api.SealedPath, inMemory())
		startSealed(main)
	}
}

func inMemory() *corev1.VolumeSource {
	return &corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory}}
}

func sealsCredentials(main *corev1.Container) bool {
	return slices.ContainsFunc(main.Env, func(v corev1.EnvVar) bool { return v.Name == config.SealedVariable })
}

// startSealed puts the script that moves credentials to files before the command, be that ours or a podTemplate's.
func startSealed(main *corev1.Container) {
	seal := []string{"sh", api.ConfigPath + "/" + config.SealScript, api.SealedPath}
	if len(main.Command) > 0 && !slices.Contains(main.Command, seal[1]) {
		main.Command = append(seal, main.Command...)
	}
}

// Security is what all of a cluster's Druid pods must agree on to talk to each other.
type Security struct{ TLS, Authentication bool }

// SecurityOf reads it from a rendered or live Druid pod.
func SecurityOf(pod *corev1.PodSpec) Security {
	return Security{
		TLS: slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == api.KeyStoresVolume }),
		Authentication: slices.ContainsFunc(pod.Containers, func(c corev1.Container) bool {
			return slices.ContainsFunc(c.Env, func(v corev1.EnvVar) bool { return v.Name == config.InternalPasswordVariable })
		}),
	}
}
