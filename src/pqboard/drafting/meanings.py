"""What the names of parameters and functions suggest. docs/reference/init.md lists the words."""

import re

from pqboard.elf.names import identifier
from pqboard.elf.prototypes import Parameter

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SECRET = re.compile(r"key|secret|priv|pass(word|wd|phrase|code)|seed|scalar|coins|\b(sk|k|rk|dk|pin|pwd?)\b")
_PUBLIC = re.compile(
    r"\bpub|\b(pk|ek|vk|nonce|iv|salt|label|info|ad|aad|add|tag|mac|sig|signature|ct|ciphertext|cipher text"
    r"|counter|ctr)\b"
)
_LENGTH = re.compile(r"(len|length|size|sz|count|bytes|bits|blocks|words)\b|^(n|num|nb)\b(?! rounds)")
_CONTEXT = re.compile(r"ctx|context|state|\b(this|self|st|handle|schedule|rk|ks|skey)\b|round ?keys?")
_VERIFIER = re.compile(r"verif|check|valid|auth|compare|cmp\b|equal|\b(same|eq|match|matches)\b")
_WIPER = re.compile(r"zeroi[sz]e|wipe|cleanse|bzero|memzero|memset s\b|secure (zero|clear)|force zero")
# In the order in which a name is tried, so that `secret_key` is no message.
_SIGNATURE_PARTS = {
    "signature": re.compile(r"\bsig"),
    "public key": re.compile(r"\bpub|\b(pk|vk)\b"),
    "secret key": re.compile(r"secret|priv|\bsk\b"),
    "message": re.compile(r"\b(m|msg|message|hash|digest|data|in|input|image)\b"),
}


def words(name: str) -> str:
    """`AES_setKey128` is `aes set key`."""
    return " ".join(_WORD.findall(name)).lower()


def is_length(parameter: Parameter) -> bool:
    """Or a pointer to one."""
    kind = parameter.type.target or parameter.type
    is_wide_enough = kind.size > 1 or parameter.type.target is None
    return kind.kind == "integer" and is_wide_enough and bool(_LENGTH.search(words(parameter.name)))


def counts_bits(parameter: Parameter) -> bool:
    return "bit" in parameter.name.lower()


def is_secret(parameter: Parameter) -> bool:
    text = words(parameter.name)
    return bool(_SECRET.search(text)) and "pub" not in text and not is_length(parameter)


def is_public(parameter: Parameter, function: str) -> bool:
    """The nonce of a signature is as secret as the key."""
    text = words(parameter.name)
    if is_secret(parameter) or ("nonce" in text and re.search("sign|dsa|schnorr", function.lower())):
        return False
    return bool(_PUBLIC.search(text)) or is_length(parameter)


def is_context(parameter: Parameter) -> bool:
    return parameter.type.target is not None and bool(_CONTEXT.search(words(parameter.name)))


def signature_part(parameter: Parameter) -> str | None:
    """Which of a signature scheme's buffers it is."""
    if parameter.type.target is None or is_length(parameter):
        return None
    return next((part for part, each in _SIGNATURE_PARTS.items() if each.search(words(parameter.name))), None)


def verifies(function: str) -> bool:
    return bool(_VERIFIER.search(words(identifier(function))))


def wipes(function: str) -> bool:
    return bool(_WIPER.search(words(identifier(function))))


def disposes(function: str) -> bool:
    return wipes(function) or bool(re.search(r"\b(free|destroy|deinit)$", words(identifier(function))))
