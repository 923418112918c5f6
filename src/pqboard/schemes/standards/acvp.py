"""NIST's ACVP files: an internal projection, or a prompt with its expected results."""

from pqboard.schemes.answers import quoted
from pqboard.schemes.standards import messages
from pqboard.schemes.standards.cases import Call, StandardVectors, Unsupported
from pqboard.schemes.standards.entries import Entry, at, read_group
from pqboard.schemes.standards.sets import StandardSet
from pqboard.support.errors import InputError

# By mode: a test with none of these has no answer.
_ANSWERS = {
    "keygen": ("ek", "pk"),
    "encapdecap": ("k", "testPassed"),
    "siggen": ("signature",),
    "sigver": ("testPassed",),
}


def vector_sets(document: object) -> list[Entry]:
    """A file is one vector set, or a list with those of a session after a header."""
    entries = [Entry(each) for each in (document if isinstance(document, list) else [document])]
    if not (found := [each for each in entries if "testGroups" in each]):
        raise InputError("no tests: it has no 'testGroups'")
    for number, each in enumerate(entries, 1):
        if "testGroups" not in each and any(key in each for key in ("vsId", "algorithm", "mode")):
            raise InputError(f"entry {number} of its list is a vector set with no 'testGroups'")
    return found


def lacks_answers(sets: list[Entry]) -> bool:
    """Whether this is a prompt."""
    answered = [
        any(key in test for key in _ANSWERS[mode])
        for each in sets
        if (mode := each.word("mode", "")) in _ANSWERS
        for group in each.children("testGroups")
        for test in group.children("tests")
    ]
    return bool(answered) and not any(answered)


def lacks_questions(sets: list[Entry]) -> bool:
    """Whether these are only the expected results."""
    groups = [group for each in sets for group in each.children("testGroups")]
    return bool(groups) and not any("parameterSet" in each or "testType" in each for each in groups)


def read(path: str, sets: list[Entry], results: list[Entry] | None = None) -> StandardVectors:
    vectors = StandardVectors(path, [])
    answers = None if results is None else _by_test(results)
    for each in sets:
        for group in each.children("testGroups"):
            name = f"tgId {group.get('tgId', int)}"
            name = name if len(sets) == 1 else f"vsId {each.get('vsId', int, 0)}, {name}"
            with at(name):
                tests = group.children("tests")
                if answers is not None:
                    tests = [_answered(test, answers) for test in tests]
                read_group(
                    vectors, name, group.word("parameterSet", each.word("algorithm", "")), tests, _calls
                )
    if answers:
        _, group_id, test_id = next(iter(answers))
        raise InputError(f"the expected results have tgId {group_id}, tcId {test_id}, which the prompt lacks")
    return vectors


def _identity(test: Entry) -> tuple[int, int, int]:
    return test.get("vsId", int, 0), test.get("tgId", int), test.get("tcId", int)


def _by_test(results: list[Entry]) -> dict[tuple[int, int, int], Entry]:
    answers = {}
    with at("the expected results"):
        groups = (group for each in results for group in each.children("testGroups"))
        for test in (test for group in groups for test in group.children("tests")):
            _, group_id, test_id = identity = _identity(test)
            if identity in answers:
                raise InputError(f"tgId {group_id}, tcId {test_id} is answered twice")
            answers[identity] = test
    return answers


def _answered(test: Entry, answers: dict[tuple[int, int, int], Entry]) -> Entry:
    label = f"tcId {test.get('tcId', int)}"
    if (answer := answers.pop(_identity(test), None)) is None:
        raise InputError(f"the expected results have no answer to {label}")
    for key, value in answer.own.items():
        if str(test.content.get(key, value)).lower() != str(value).lower():
            raise InputError(f"{label}: the prompt and the expected results differ in {quoted(key)}")
    return Entry(dict(test.content), answer)


def _calls(params: StandardSet, test: Entry) -> list[Call]:
    mode = test.word("mode")
    match params.scheme, mode, test.word("function", ""):
        case "ml-kem", "keygen", _:
            seed = test.hex("d") + test.hex("z")
            return [Call("keygen", {"seed": seed}, {"pk": test.hex("ek"), "sk": test.hex("dk")})]
        case "ml-kem", "encapdecap", "encapsulation":
            inputs = {"pk": test.hex("ek"), "coins": test.hex("m")}
            return [Call("encaps", inputs, {"ct": test.hex("c"), "ss": test.hex("k")})]
        case "ml-kem", "encapdecap", "decapsulation":
            key = {"sk": test.hex("dk")} if "dk" in test else {"seed": test.hex("d") + test.hex("z")}
            return [Call("decaps", {**key, "ct": test.hex("c")}, {"ss": test.hex("k")})]
        case "ml-kem", "encapdecap", "encapsulationkeycheck":
            inputs = {"pk": test.hex("ek"), "coins": bytes(params.sizes["coins"])}
            return [Call("encaps", inputs, is_valid=test.get("testPassed", bool))]
        case "ml-kem", "encapdecap", "decapsulationkeycheck":
            if "dk" not in test:
                raise Unsupported("the key to check is not given")
            inputs = {"sk": test.hex("dk"), "ct": bytes(params.sizes["ct"])}
            return [Call("decaps", inputs, is_valid=test.get("testPassed", bool))]
        case "ml-dsa", "keygen", _:
            return [Call("keygen", {"seed": test.hex("seed")}, {"pk": test.hex("pk"), "sk": test.hex("sk")})]
        case "ml-dsa", "siggen", _:
            key = (
                {"seed": test.hex("seed")} if "sk" not in test and "seed" in test else {"sk": test.hex("sk")}
            )
            coins = bytes(params.sizes["coins"]) if test.get("deterministic", bool) else test.hex("rnd")
            return [Call("sign", {**key, **_message(test), "coins": coins}, {"sig": test.hex("signature")})]
        case "ml-dsa", "sigver", _:
            inputs = {"pk": test.hex("pk"), **_message(test), "sig": test.hex("signature")}
            return [Call("verify", inputs, is_valid=test.get("testPassed", bool))]
    raise Unsupported(f"pqboard does not know the test {quoted(test.get('function', str, mode))}")


def _message(test: Entry) -> dict[str, bytes]:
    """The first files had no `signatureInterface`, and tested only the internal functions."""
    interface = test.word("signatureInterface", "internal"), test.word("preHash", "pure")
    match interface:
        case "internal", _:
            return (
                {"mu": test.hex("mu")}
                if test.get("externalMu", bool, False)
                else {"formatted": test.hex("message")}
            )
        case "external", "pure":
            return {"msg": test.hex("message"), "context": test.hex("context", "")}
        case "external", "prehash":
            if (name := test.word("hashAlg").upper()) not in messages.PRE_HASHES:
                raise Unsupported(f"pqboard does not know the hash {quoted(name)}")
            return {"formatted": messages.formatted(test.hex("message"), test.hex("context", ""), name)}
    raise Unsupported(f"pqboard does not know the interface {quoted(' '.join(interface))}")
