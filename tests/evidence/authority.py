"""A local RFC 3161 authority: `openssl ts`, under a root of its own."""

import shutil
import subprocess
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PEM = serialization.Encoding.PEM
CONFIG = """[tsa]
default_tsa = local
[local]
serial = serial
signer_cert = signer.pem
signer_key = signer.key
certs = chain.pem
signer_digest = sha256
ess_cert_id_alg = sha256
default_policy = 1.2.3.4
digests = {digests}
accuracy = secs:{accuracy}
"""


def _certificate(name, extension, issuer=None, days=(-1, 1)):
    """A key and its certificate, signed by the pair `issuer` or by itself."""
    key, subject = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(name)
    start, end = (datetime.now(UTC) + timedelta(days=day) for day in days)
    builder = x509.CertificateBuilder(
        issuer[1].subject if issuer else subject,
        subject,
        key.public_key(),
        x509.random_serial_number(),
        start,
        end,
    ).add_extension(extension, critical=True)
    return key, builder.sign(issuer[0] if issuer else key, hashes.SHA256())


class Authority:
    """Its replies carry its whole chain, root and all. Every authority has the same names."""

    def __init__(self, folder, accuracy=1, digests="sha1, sha256, sha512", days=(-1, 1)):
        if not shutil.which("openssl"):
            pytest.skip("openssl is not installed")
        can_issue = x509.BasicConstraints(ca=True, path_length=None)
        can_stamp = x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.TIME_STAMPING])
        root = _certificate("CN=Root", can_issue)
        middle = _certificate("CN=Intermediate", can_issue, root)
        key, signer = _certificate("CN=Signer", can_stamp, middle, days)
        plain = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        self.folder, self.root = folder, folder / "root.pem"
        folder.mkdir()
        self.root.write_bytes(root[1].public_bytes(PEM))
        (folder / "chain.pem").write_bytes(middle[1].public_bytes(PEM) + self.root.read_bytes())
        (folder / "signer.pem").write_bytes(signer.public_bytes(PEM))
        (folder / "signer.key").write_bytes(key.private_bytes(PEM, *plain))
        (folder / "tsa.cnf").write_text(CONFIG.format(accuracy=accuracy, digests=digests))

    def ts(self, *arguments, given=b""):
        command = ["openssl", "ts", *map(str, arguments), "-config", "tsa.cnf"]
        done = subprocess.run(command, input=given, cwd=self.folder, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def reply(self, request, *options):
        (self.folder / "request.tsq").write_bytes(request)
        return self.ts("-reply", "-queryfile", "request.tsq", *options)
