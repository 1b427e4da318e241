// Checks a ledger's notes and proofs, read as JSON, with golang.org/x/mod/sumdb.
// Everything at position n-1 is about the tree of size n.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

func must(what string, err error) {
	if err != nil {
		fmt.Println(what, "failed:", err)
		os.Exit(1)
	}
}

func main() {
	var ledger struct {
		Key         string
		Leaves      []string
		Notes       []string
		Inclusion   [][]tlog.RecordProof
		Consistency [][]tlog.TreeProof
	}
	must("input", json.NewDecoder(os.Stdin).Decode(&ledger))
	verifier, err := note.NewVerifier(ledger.Key)
	must("key", err)

	var trees []tlog.Tree
	proofs := 0
	for at, signed := range ledger.Notes {
		opened, err := note.Open([]byte(signed), note.VerifierList(verifier))
		must("note", err)
		// A checkpoint is a sumdb tree head with the log's own origin as its first line.
		head := strings.Replace(opened.Text, verifier.Name(), "go.sum database tree", 1)
		tree, err := tlog.ParseTree([]byte(head))
		must("tree head", err)
		trees = append(trees, tree)
		for i, old := range trees {
			leaf := tlog.RecordHash([]byte(ledger.Leaves[i]))
			must("inclusion", tlog.CheckRecord(ledger.Inclusion[at][i], tree.N, tree.Hash, int64(i), leaf))
			must("consistency", tlog.CheckTree(ledger.Consistency[at][i], tree.N, tree.Hash, old.N, old.Hash))
			proofs += 2
		}
	}
	fmt.Println(len(trees), "checkpoints and", proofs, "proofs hold")
}
