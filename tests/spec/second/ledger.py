"""The rules of docs/protocol.md for every leaf, and for entries about the whole ledger."""

import re
from base64 import b64decode

from spec.second import primitives as p
from spec.second.records import Refusal, is_base64, need, read
from spec.second.season import Season


class Ledger:
    """`check(key, claims)` judges points and pairings."""

    def __init__(self, check):
        self.check, self.time, self.origin, self.operator = check, 0, None, None
        self.hashes, self.ids, self.titles = [], set(), {}
        self.keys, self.setups, self.seasons = {}, {}, {}

    def owner_id(self, handle):
        return p.digest("identity", self.origin, handle, self.keys[handle][0])

    def had(self, head):
        size = head["size"]
        return size <= len(self.hashes) and p.root(*self.hashes[:size]).hex() == head["root"]

    def append(self, line):
        leaf = read(line, "Leaf")
        entry = leaf["entry"]
        signer, body, kind = entry["signer"], entry["body"], entry["body"]["type"]
        need(leaf["index"] == len(self.hashes), "sequence")
        need(leaf["time"] >= self.time, "time")
        need((kind == "genesis") == (not self.hashes), "genesis")
        if kind == "genesis":
            need(signer == "operator", "genesis")
            self.origin, self.operator = entry["origin"], body["operator_key"]
        need(entry["origin"] == self.origin, "origin")
        own = {"genesis": self.operator, "identity": body.get("key")}.get(kind)
        need(own or signer in self.keys, "signer")
        name, signature = p.entry_id(entry), bytes.fromhex(entry["signature"])
        message = p.frame("entry-signature", name)
        need(p.signed(own or self.keys[signer][-1], message, signature), "signature")
        need(name not in self.ids, "duplicate")
        need(self.had(entry["seen"]), "history")
        if "benchmark" in body:
            season = self.seasons.get(body["benchmark"])
            need(season, "benchmark")
            anyone = kind in ("submit", "refute", "challenge", "dispute")
            need(anyone or signer == season.author, "signer")
            getattr(season, f"on_{kind}")(leaf, signer, body)
        elif kind != "genesis":
            getattr(self, f"on_{kind}")(signer, body)
        self.time = leaf["time"]
        self.ids.add(name)
        self.hashes.append(p.sha256(b"\x00" + p.canonical(leaf)))

    def add_key(self, handle, key):
        need(all(key not in keys for keys in self.keys.values()), "identity")
        self.keys.setdefault(handle, []).append(key)

    def on_identity(self, signer, body):
        need(signer not in self.keys and signer != "operator", "identity")
        self.add_key(signer, body["key"])

    def on_rotate(self, signer, body):
        message = p.frame("rotation", self.owner_id(signer), body["key"])
        need(p.signed(body["key"], message, bytes.fromhex(body["consent"])), "identity")
        self.add_key(signer, body["key"])

    def on_setup(self, signer, body):
        need(len(body["key"]["ic"]) == 12, "setup")
        self.check(body["key"], [])
        self.setups[body["circuit"], p.digest("setup", p.canonical(body["key"]))] = body["key"]

    def on_timestamp(self, signer, body):
        need(self.had(body["head"]), "timestamp")

    def on_seal(self, signer, body):
        season, rules = Season(self, signer, body), body["rules"]
        need((rules["origin"], rules["author"]) == (self.origin, self.owner_id(signer)), "seal")
        layers = [len(shard["points"]) for shard in season.sealed.shards]
        need(list(map(len, body["key_commitments"])) == layers, "seal")
        try:
            p.encrypt(rules["envelope_key"], "00" * 32, b"", b"")
        except ValueError:
            raise Refusal("envelope-key") from None
        need((signer, rules["name"], rules["version"]) not in self.titles, "seal")
        before = self.titles.get((signer, rules["name"], rules["version"] - 1))
        need(rules["supersedes"] == before and (before or rules["version"] == 1), "supersede")
        self.titles[signer, rules["name"], rules["version"]] = season.sealed.id
        self.seasons[season.sealed.id] = season

    def require_checkpoint(self, note):
        text = p.checkpoint_text(self.origin, self.hashes)
        lines = re.findall(r"— ([^\s+\x00-\x1f]+) (\S+)\n", note)
        rebuilt = text + "\n" + "".join(f"— {name} {blob}\n" for name, blob in lines)
        need(note == rebuilt and len(note) <= 65_536 and len(lines) <= 100, "checkpoint")
        need(all(is_base64(blob) and len(b64decode(blob)) >= 4 for _, blob in lines), "checkpoint")
        own = p.key_id(self.origin, b"\x01", self.operator)
        blobs = [b64decode(blob) for name, blob in lines if name == self.origin]
        valid = [p.signed(self.operator, text.encode(), b[4:]) for b in blobs if b[:4] == own]
        need(valid and all(valid), "checkpoint")
