package render

import (
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/hooks/render/config"
)

// downloadJar takes the address, the checksum and the file. The checksum is what makes
// it safe: BusyBox's wget does not verify certificates. Some builds crash on its -T.
const downloadJar = `timeout 600 wget -q -O "$3" "$1" && echo "$2  $3" | sha256sum -c -`

// addJars fetches each jar in an init container, and mounts it where Druid looks for it.
func addJars(pod *corev1.PodTemplateSpec, cluster *api.Cluster) {
	if len(cluster.Spec.Jars) == 0 {
		return
	}
	pod.Spec.Volumes = append(pod.Spec.Volumes,
		corev1.Volume{Name: api.JarsVolume, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}})
	for i, jar := range cluster.Spec.Jars {
		file := api.JarsPath + "/" + jar.Name
		fetch := corev1.Container{
			Name:            "jar-" + strconv.Itoa(i),
			Image:           jar.Image,
			Command:         []string{"cp", config.Literal(jar.Path), file},
			Resources:       pod.Spec.Containers[0].Resources,
			SecurityContext: RestrictedContainer(),
			VolumeMounts:    []corev1.VolumeMount{{Name: api.JarsVolume, MountPath: api.JarsPath}},
		}
		if jar.URL != "" {
			fetch.Image = cluster.Image
			fetch.Command = []string{
				"sh", "-c", config.Literal(downloadJar), "sh", config.Literal(jar.URL), strings.ToLower(jar.SHA256), file,
			}
		}
		pod.Spec.InitContainers = append(pod.Spec.InitContainers, fetch)

		if jar.Extension != "" {
			file = api.DruidHome + "/extensions/" + jar.Extension + "/" + jar.Name
		}
		mounted := mount(pod, api.JarsVolume, file, nil)
		mounted.SubPath, mounted.ReadOnly = jar.Name, true
	}
}
