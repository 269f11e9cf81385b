// The Go side of `compare templates`. In the working folder it reads "template" and "data.json"
// and writes "output". It prints the nanoseconds of CPU that one compile and one run take.
package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"text/template"
	"time"
)

type Service struct {
	Name      string
	Instances []*Instance
}

type Instance struct {
	Node, Address string
	Port, Weight  int
	Status        string
	Tags          []string
	Meta          map[string]string
}

type Scratch struct{ values map[string]any }

func (s *Scratch) Get(key string) any { return s.values[key] }

func (s *Scratch) MapSet(key, inner string, value any) string {
	entries, exists := s.values[key].(map[string]any)
	if !exists {
		entries = map[string]any{}
		s.values[key] = entries
	}
	entries[inner] = value
	return ""
}

var (
	scratch   Scratch
	patterns  = map[string]*regexp.Regexp{}
	recompile = flag.Bool("recompile", false, "compile a pattern at every call")
)

// By default each pattern is compiled once, so that Go is timed on matching alone.
func pattern(source string) *regexp.Regexp {
	compiled := patterns[source]
	if compiled == nil || *recompile {
		compiled = regexp.MustCompile(source)
		patterns[source] = compiled
	}
	return compiled
}

var functions = template.FuncMap{
	"scratch":    func() *Scratch { return &scratch },
	"toUpper":    strings.ToUpper,
	"regexMatch": func(source, text string) bool { return pattern(source).MatchString(text) },
	"regexReplaceAll": func(source, replacement, text string) string {
		return pattern(source).ReplaceAllString(text, replacement)
	},
	"toJSONPretty": func(value any) (string, error) {
		text, err := json.MarshalIndent(value, "", "  ")
		return string(text), err
	},
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// Doubles the number of repeats until they fill the period, and gives the time of one.
func measure(period time.Duration, work func()) time.Duration {
	runtime.GC()
	for repeats := 1; ; repeats *= 2 {
		start := cpuTime()
		for i := 0; i < repeats; i++ {
			work()
		}
		if spent := cpuTime() - start; spent >= period {
			return spent / time.Duration(repeats)
		}
	}
}

func main() {
	period := flag.Duration("period", time.Second, "the CPU time of one measurement")
	flag.Parse()
	source := string(must(os.ReadFile("template")))

	// Registering functions is not timed on either side. A blank template keeps them, and parsing
	// into it again replaces its tree.
	compiled := template.New("").Funcs(functions).Option("missingkey=zero")
	compile := measure(*period, func() { must(compiled.Parse(source)) })

	var services []*Service
	check(json.Unmarshal(must(os.ReadFile("data.json")), &services))
	var output bytes.Buffer
	render := func() {
		output.Reset()
		scratch.values = map[string]any{}
		check(compiled.Execute(&output, services))
	}
	render()
	run := measure(*period, render)
	check(os.WriteFile("output", output.Bytes(), 0o600))
	fmt.Println(compile.Nanoseconds(), run.Nanoseconds())
}
