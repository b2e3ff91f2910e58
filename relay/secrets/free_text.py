"""Hide whatever may be a secret in text that is only read, such as another agent's commands.

`shapes.py` must not block a commit for nothing, and so lets weak and local passwords pass. Here a
false alarm costs one hidden word.
"""

import re

from relay.secrets import shapes

_HIDDEN = "[hidden]"
# What `shapes.redact` and earlier patterns have left is not hidden again.
_NOT_YET_HIDDEN = r"(?![\"']?\[(?:[\w ]{1,40}, )?hidden\])"
_NAME = (
    r"(?:passw(?:or)?d|passphrase|secret|token|credentials?"
    r"|(?:api|access|private|secret|master|signing|encryption|license)[_-]?key(?:_base)?"
    r"|(?<![a-z])(?:db|pg)?pass|_pwd|(?-i:_KEY|_AUTH|Pwd))"
)
_VALUE = r"\\\".{0,500}?\\\"|\"[^\"\n]{1,500}\"|'[^'\n]{1,500}'|[\"']?[^\s\"']+"
# Each is what comes before a secret, and the secret.
_PATTERNS = (
    (r"://[^\s:/@]{0,100}:(?!\d{1,5}/)", r"[^\s\"'`]{1,300}(?=@)"),
    (r"authorization\\?[\"']?[ \t]{0,9}[:=][ \t]{0,9}\\?[\"']?(?:basic|bearer|token) ", _VALUE),
    (r"\bbearer ", r"(?=[a-z]{0,19}[\d._~+/-]\w|[a-z]{20})[\w.~+/|=-]{6,}"),
    (r"\b(?:x-[\w-]{1,20}-key|cookie): ", r"[^\n\"']+"),
    # Not `==` or `::`, which compare values and name tests.
    (rf"{_NAME}\\?[\"']?\]?[ \t]{{0,20}}(?:=>|:=|=(?![=>])|:(?![:=]))[ \t]{{0,20}}(?!\s)", _VALUE),
    (rf"--[a-z-]{{0,30}}{_NAME} (?!-)", _VALUE),
    (r"\bcurl [^\n]{0,300}?(?:-u|--user)[ =][\"']?[^\s:]{1,100}:", _VALUE),
    (r"(?:\bmysql\w{0,5} [^\n]{0,200}?(?<= )|\bsshpass )(?-i:-p) ?", _VALUE),
    (r"\b", r"(?-i:eyJ)[\w-]{8,2000}\.[\w-]{8,8000}\.[\w-]{8,}"),  # A JSON Web Token.
    # The body of a key whose first line was cut off.
    (r"(?m:^)", r"(?:[a-z0-9+/]{64}(?:[a-z0-9+/]{6})?\r?\n){2,}[a-z0-9+/=]*"),
    (r"(?m:^)", r"(?:[a-z0-9+/=]{1,80}\r?\n){1,3}(?=-----END [A-Z ]{0,20}PRIVATE KEY)"),
)


def redact_freely(text: str) -> str:
    """`redact`, and also any password in a URL, an assignment, an option or a header."""
    text = shapes.redact(text)
    for before, secret in _PATTERNS:
        pattern = f"({before}){_NOT_YET_HIDDEN}(?:{secret})"
        text = re.sub(pattern, rf"\1{_HIDDEN}", text, flags=re.IGNORECASE)
    return text
