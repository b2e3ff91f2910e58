"""Tell a file of certificates and public keys from one that may hold a private key."""

import re
from collections.abc import Iterable

_PUBLIC_BLOCK = r"-{4,5} ?BEGIN [A-Z0-9 ]*(CERTIFICATE|PUBLIC KEY|CRL|PARAMETERS|PKCS7)"
_SSH_PUBLIC_KEY = r"(sk-)?(ssh|ecdsa)-[\w@.-]+ AAAA"
_KEY_MATERIAL = r"-{4,5} ?BEGIN |PRIVATE KEY|Private-Key|^[\w+/=-]{32,}$|\0"


def holds_only_public_keys(lines: Iterable[tuple[int, str]]) -> bool:
    """Whether a file has public keys or certificates, and no other key.

    Bundles describe their certificates in free text, so that is allowed between the blocks.
    """
    found_public, inside_block = False, False
    for _, raw_line in lines:
        line = raw_line.strip()
        if re.match(_PUBLIC_BLOCK, line):
            found_public, inside_block = True, True
        elif re.match(_SSH_PUBLIC_KEY, line):
            found_public = True
        elif line.startswith("----"):
            inside_block = False
            if "BEGIN" in line:
                return False
        elif not inside_block and line.strip("=-") and re.search(_KEY_MATERIAL, line):
            return False
    return found_public
