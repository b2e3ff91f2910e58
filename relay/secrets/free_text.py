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
_XML_TEXT = r"<!\[CDATA\[.{0,500}?\]\]>|[^<]{1,500}(?=</)"
_SETTING = rf"\S{{0,200}}{_NAME}[\"']?"
# The rest of one simple command, which may go on after a backslash, up to the start of a word.
_SAME_COMMAND = r"(?:[^\n;|&]|(?<=\\)\n){0,300}?(?<=\s)"
# Programs that take a secret after a short option, which means something else to others.
_SHORT_OPTIONS = (
    (r"(?:docker|podman|buildah|skopeo|nerdctl|oras|registry|az|oc|cf) login", "-p"),
    (r"mongo(?:sh|dump|restore|export|import)?|twine", "-p"),
    (r"(?:redis|valkey)-cli", "-a"),
    (r"sqlcmd|mosquitto_[ps]ub", "-P"),
    (r"ldap(?:search|add|modify|delete|whoami)", "-w"),
)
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
    *(
        (rf"\b(?:{program})(?= ){_SAME_COMMAND}(?-i:{option})(?:=|[ \t]{{0,9}})(?![\s=])", _VALUE)
        for program, option in _SHORT_OPTIONS
    ),
    # A setting's name and its value as two words, as in `npm config set NAME VALUE`.
    (
        rf"\b(?:config(?:ure)?|set|setx|setenv) (?:--?[\w-]{{1,30}} ){{0,3}}{_SETTING} (?![-=])",
        _VALUE,
    ),
    # An XML element, whose value may stand on a line of its own.
    (rf"<[\w:.-]{{0,40}}{_NAME}(?: [^<>]{{0,200}})?>\s{{0,40}}(?!\s)", _XML_TEXT),
    # In a URL, even these short names mean a credential.
    (r"[?&](?:amp;)?(?:[\w-]{0,30}signature|sig|key|auth|code|jwt|pwd)=", r"[^\s&#\"'`<>]+"),
    (r"\b", r"(?-i:eyJ)[\w-]{8,2000}\.[\w-]{8,8000}\.[\w-]{8,}"),  # A JSON Web Token.
    # The body of a key whose first line was cut off.
    (r"(?m:^)", r"(?:[a-z0-9+/]{64}(?:[a-z0-9+/]{6})?\r?\n){2,}[a-z0-9+/=]*"),
    (r"(?m:^)", r"(?:[a-z0-9+/=]{1,80}\r?\n){1,3}(?=-----END [A-Z ]{0,20}PRIVATE KEY)"),
)


def redact_freely(text: str) -> str:
    """Return a text with its secrets hidden, and values whose place or name marks them so."""
    text = shapes.redact(text)
    for before, secret in _PATTERNS:
        pattern = f"({before}){_NOT_YET_HIDDEN}(?:{secret})"
        text = re.sub(pattern, rf"\1{_HIDDEN}", text, flags=re.IGNORECASE)
    return text
