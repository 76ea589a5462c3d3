package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/scenarios"
)

func expectToParse(commands []commandLine) {
	GinkgoHelper()
	for _, line := range commands {
		root := rootCommand()
		args, err := forCobra(root, line.args)
		Expect(err).NotTo(HaveOccurred())
		command, rest, err := root.Find(args)
		Expect(err).NotTo(HaveOccurred())
		Expect(command.ParseFlags(rest)).To(Succeed(), "lockstep %s", line.args)
		Expect(command.ValidateArgs(command.Flags().Args())).To(Succeed(), "lockstep %s", line.args)
	}
}

// enterCheckout changes to a folder with what the manual's commands find in a clone.
func enterCheckout() {
	GinkgoHelper()
	GinkgoT().Chdir(GinkgoT().TempDir())
	for _, dir := range []string{"scenarios", "sim/chaos/testdata", "deploy"} {
		Expect(os.CopyFS(dir, os.DirFS(filepath.Join(repository, dir)))).To(Succeed())
	}
}

// appendToFile returns the file that now ends in the block. An excerpt gets one that is made up around it.
func (b block) appendToFile() string {
	GinkgoHelper()
	if b.file == "" {
		const excerpt = "scenarios/kueue/excerpt.yaml"
		Expect(os.WriteFile(excerpt, []byte(scenarioAround(b.text)), 0o600)).To(Succeed())
		return excerpt
	}
	earlier, _ := os.ReadFile(b.file) // the first block finds none
	Expect(os.WriteFile(b.file, append(earlier, b.text...), 0o600)).To(Succeed())
	return b.file
}

func scenarioAround(excerpt string) string {
	const head = "apiVersion: lockstep/v1\nkind: Scenario\nname: excerpt\n"
	switch {
	case strings.HasPrefix(excerpt, "- "):
		return head + "controllers: [{use: kueue}]\nsteps:\n" + excerpt
	case strings.HasPrefix(excerpt, "steps:"):
		return head + excerpt
	}
	return head + excerpt + "steps: [{name: pods-ready, await: {object: pods}}]\n"
}

var _ = Describe("the manual", func() {
	It("shows only commands that exist in --help", func() {
		var visit func(*cobra.Command)
		visit = func(command *cobra.Command) {
			expectToParse(commandsIn(command.Example))
			for _, child := range command.Commands() {
				visit(child)
			}
		}
		visit(rootCommand())
	})

	for _, path := range pagePaths() {
		Context(filepath.Base(path), func() {
			var p page
			BeforeEach(func() { p = readPage(path) })

			It("links to files and headings that exist", func() {
				for _, found := range link.FindAllStringSubmatch(p.prose, -1) {
					target := path
					if found[1] != "" {
						target = filepath.Join(filepath.Dir(path), found[1])
					}
					Expect(target).To(BeAnExistingFile())
					if found[2] != "" {
						Expect(readPage(target).anchors()).To(ContainElement(found[2]), target)
					}
				}
			})

			It("has valid YAML and commands", func() {
				enterCheckout()
				for _, b := range p.blocks {
					switch {
					case b.language == "sh":
						expectToParse(commandsIn(b.text))
					case b.language == "yaml" && strings.Contains(b.text, "kind: Controller"):
						b.appendToFile() // a scenario further down uses it
					case b.language == "yaml":
						Expect(scenarios.Load(b.appendToFile())).Error().NotTo(HaveOccurred(), b.text)
					}
				}
			})

			It("has commands that do what it says", Label("manual"), func(ctx context.Context) {
				if os.Getenv("LOCKSTEP_SUITE") != "corpus" {
					Skip("make manual runs them")
				}
				if !slices.ContainsFunc(p.blocks, block.runsLockstep) {
					Skip("it has none")
				}
				enterCheckout()
				for _, b := range p.blocks {
					if b.file != "" {
						b.appendToFile()
					} else if b.runsLockstep() {
						expectToRun(ctx, commandsIn(b.text))
					}
				}
			})
		})
	}
})

func expectToRun(ctx context.Context, commands []commandLine) {
	GinkgoHelper()
	for _, line := range commands {
		By(fmt.Sprint("lockstep ", strings.Join(line.args, " ")))
		var stdout, stderr strings.Builder
		Expect(execute(ctx, line.args, &stdout, &stderr)).To(Equal(line.code), "%s%s", &stdout, &stderr)
	}
}
