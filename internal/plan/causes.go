package plan

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"druid-hooks.dev/druid-hooks/hooks"
	"druid-hooks.dev/druid-hooks/hooks/api"
	"druid-hooks.dev/druid-hooks/hooks/render"
	"druid-hooks.dev/druid-hooks/hooks/render/config"
)

// Cause is one setting that differs. From is nil for a new one, and To for one that goes.
type Cause struct {
	// Setting is a runtime property, a JVM option, a file, or a path in the pod template.
	Setting string  `json:"setting"`
	From    *string `json:"from,omitempty"`
	To      *string `json:"to,omitempty"`
}

// explain compares what the two specs render, since a live template is full of the API server's defaults.
func (p *Plan) explain(h hooks.Hooks, old, next *api.DruidCluster) {
	if len(p.Restarts) == 0 {
		return
	}
	before, after := settingsByGroup(h, old), settingsByGroup(h, next)
	for i := range p.Restarts {
		restart := &p.Restarts[i]
		was, is := before[restart.Group], after[restart.Group]
		for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(is))))) {
			if cause := (Cause{name, lookUp(was, name), lookUp(is, name)}); cause.From == nil || cause.To == nil || *cause.From != *cause.To {
				restart.Causes = append(restart.Causes, cause)
			}
		}
		if len(restart.Causes) > 0 {
			continue
		}
		restart.Causes = []Cause{{Setting: "an earlier edit that was held back"}}
		if next.Spec.Groups[restart.Group].RestartAfterGrowth {
			restart.Causes = []Cause{{Setting: "restartAfterGrowth"}}
		}
	}
}

func lookUp(settings map[string]string, name string) *string {
	if value, ok := settings[name]; ok {
		return &value
	}
	return nil
}

func settingsByGroup(h hooks.Hooks, dc *api.DruidCluster) map[string]map[string]string {
	byGroup := map[string]map[string]string{}
	if dc == nil {
		return byGroup
	}
	// The rehearsal reports faults. What can be rendered despite them still explains the rest.
	cluster, _ := api.Resolve(dc)
	rendered, _ := render.All(cluster, h.Image)
	for _, group := range rendered.Groups {
		byGroup[group.Spec.Name] = settings(group)
	}
	return byGroup
}

func settings(group *render.Group) map[string]string {
	template := group.StatefulSet.Spec.Template.DeepCopy()
	all := map[string]string{}
	if conf := group.Config; conf != nil {
		// That volume's name only sums up the settings below.
		template.Spec.Volumes = slices.DeleteFunc(template.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == api.ConfigVolume })
		maps.Copy(all, conf.Properties)
		for _, option := range conf.JVMOptions {
			name, value := splitOption(option)
			all["JVM option "+name] = strings.TrimSpace(all["JVM option "+name] + " " + value)
		}
		for name, content := range conf.Files {
			if name != config.PropertiesFile && name != config.JVMFile {
				all["file "+name] = "checksum " + api.Checksum(content)
			}
		}
	}
	encoded, _ := json.Marshal(template) // a typed pod always encodes
	for path, value := range flatten(encoded) {
		all["pod"+path] = value
	}
	return all
}

func splitOption(option string) (name, value string) {
	for _, prefix := range []string{"-Xms", "-Xmx", "-Xss", "-Xmn"} {
		if value, ok := strings.CutPrefix(option, prefix); ok {
			return prefix, value
		}
	}
	name, value, _ = strings.Cut(option, "=")
	return name, value
}

// flatten maps each path in some JSON to its value. An item with a name goes by that.
func flatten(data json.RawMessage) map[string]string {
	paths := map[string]string{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, field := range value {
				walk(path+"."+key, field)
			}
		case []any:
			for i, item := range value {
				object, _ := item.(map[string]any)
				if name, named := object["name"].(string); named && object["mountPath"] == nil {
					delete(object, "name")
					paths[path+"["+name+"]"] = ""
					walk(path+"["+name+"]", object)
				} else {
					walk(path+"["+strconv.Itoa(i)+"]", item)
				}
			}
		case float64:
			paths[path] = strconv.FormatFloat(value, 'f', -1, 64)
		case nil:
		default:
			paths[path] = fmt.Sprint(value)
		}
	}
	var value any
	if json.Unmarshal(data, &value) == nil {
		walk("", value)
	}
	return paths
}
