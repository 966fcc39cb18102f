package images

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"druid-hooks.dev/druid-hooks/test/tools"
)

// jars is one directory of an image. Artifacts are written group:artifact[:version].
type jars struct {
	// Parent is the project whose POM picks the versions of dependencies, if there is one.
	Parent string
	// Artifacts come with what they need at run time.
	Artifacts []string
	// Without are left out of those needs.
	Without []string
}

var pom = template.Must(template.New("pom").Funcs(template.FuncMap{"xml": coordinates}).Parse(`<project>
<modelVersion>4.0.0</modelVersion>{{xml "dev.druid-hooks:image:1"}}<packaging>pom</packaging>
{{with .Parent}}<dependencyManagement><dependencies>
<dependency>{{xml .}}<type>pom</type><scope>import</scope></dependency>
</dependencies></dependencyManagement>{{end}}
<dependencies>{{range .Artifacts}}
<dependency>{{xml .}}<scope>runtime</scope>
<exclusions>{{range $.Without}}<exclusion>{{xml .}}</exclusion>{{end}}</exclusions></dependency>{{end}}
</dependencies>
</project>`))

func coordinates(artifact string) string {
	var xml strings.Builder
	for i, part := range strings.Split(artifact, ":") {
		fmt.Fprintf(&xml, "<%s>%s</%[1]s>", []string{"groupId", "artifactId", "version"}[i], part)
	}
	return xml.String()
}

// centralOnly turns every other repository that a POM declares into an empty one.
const centralOnly = `<settings><mirrors><mirror>
<id>nowhere</id><mirrorOf>*,!central</mirrorOf><url>file:///nonexistent</url>
</mirror></mirrors></settings>`

// assemble returns a cached directory with each set of jars under its relative path.
func assemble(ctx context.Context, name string, layout map[string]jars) (string, error) {
	recipe := sha256.Sum256(fmt.Append(nil, layout))
	return tools.Cached(ctx, fmt.Sprintf("%s-%x", name, recipe[:4]), func(home string) error {
		fmt.Fprintf(os.Stderr, "assembling %s from Maven Central in %s\n", name, home)
		for _, path := range slices.Sorted(maps.Keys(layout)) {
			if err := layout[path].copyTo(ctx, filepath.Join(home, path)); err != nil {
				return fmt.Errorf("assembling %s of %s: %w", path, name, err)
			}
		}
		return nil
	})
}

func (j jars) copyTo(ctx context.Context, dir string) error {
	maven, err := find("mvn", "maven")
	if err != nil {
		return err
	}
	project, err := os.MkdirTemp("", "druid-hooks-maven")
	if err != nil {
		return err
	}
	defer os.RemoveAll(project)
	var text bytes.Buffer
	if err := errors.Join(pom.Execute(&text, j), os.WriteFile(filepath.Join(project, "pom.xml"), text.Bytes(), 0o600),
		os.WriteFile(filepath.Join(project, "settings.xml"), []byte(centralOnly), 0o600)); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, maven, "--batch-mode", "--quiet", "--global-settings", "settings.xml",
		"org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies", "-DincludeScope=runtime",
		"-DoutputDirectory="+dir)
	cmd.Dir = project
	cmd.Env = append(os.Environ(), "MAVEN_OPTS=-XX:TieredStopAtLevel=1 "+os.Getenv("MAVEN_OPTS"))
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return nil
}
