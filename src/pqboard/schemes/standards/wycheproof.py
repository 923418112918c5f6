"""Project Wycheproof's files for ML-KEM and ML-DSA."""

from pqboard.schemes.answers import quoted
from pqboard.schemes.standards.cases import Call, Operation, StandardVectors, Unsupported
from pqboard.schemes.standards.entries import Entry, at, read_group
from pqboard.schemes.standards.sets import StandardSet
from pqboard.support.errors import InputError


def read(path: str, document: Entry) -> StandardVectors:
    vectors = StandardVectors(path, [])
    for number, group in enumerate(document.children("testGroups"), 1):
        with at(name := f"group {number}"):
            set_name = group.word("parameterSet", group.word("algorithm"))
            read_group(vectors, name, set_name, group.children("tests"), _calls)
    found = len(vectors.cases) + sum(each.count for each in vectors.skipped)
    if found != (stated := document.get("numberOfTests", int)):
        raise InputError(f"it has {found} tests, but its 'numberOfTests' is {stated}")
    return vectors


def _calls(params: StandardSet, test: Entry) -> list[Call]:
    result = test.word("result")
    if result not in ("valid", "invalid"):
        raise Unsupported(f"the result {quoted(result)} does not say what must happen")

    def call(operation: Operation, inputs: dict[str, bytes], **outputs: str) -> list[Call]:
        if result == "invalid":
            return [Call(operation, inputs, is_valid=False)]
        return [Call(operation, inputs, {name: test.hex(key) for name, key in outputs.items()})]

    match params.scheme, test.word("type"):
        case "ml-kem", "mlkemkeygen":
            return call("keygen", {"seed": test.hex("seed")}, pk="ek", sk="dk")
        case "ml-kem", "mlkemencapstest":
            return call("encaps", {"pk": test.hex("ek"), "coins": test.hex("m")}, ct="c", ss="K")
        case "ml-kem", "mlkemtest":
            return call("decaps", {"seed": test.hex("seed"), "ct": test.hex("c")}, pk="ek", ss="K")
        case "ml-kem", "mlkemdecapsvalidationtest":
            return call(
                "decaps", {"sk": test.hex("dk"), "ct": test.hex("c")}, **({"ss": "K"} if "K" in test else {})
            )
        case "ml-dsa", "mldsasign":
            key = (
                {"sk": test.hex("privateKey")} if "privateKey" in test else {"seed": test.hex("privateSeed")}
            )
            coins = test.hex("rnd", bytes(params.sizes["coins"]).hex())
            calls = call("sign", {**key, **_message(test), "coins": coins}, sig="sig")
            if result == "valid" and "publicKey" in test:  # signing reads neither this nor, given msg, mu
                message = {"mu": test.hex("mu")} if "mu" in test else _message(test)
                calls += call("verify", {"pk": test.hex("publicKey"), **message, "sig": test.hex("sig")})
            return calls
        case "ml-dsa", "mldsaverify":
            return call("verify", {"pk": test.hex("publicKey"), **_message(test), "sig": test.hex("sig")})
    raise Unsupported(f"pqboard does not know the test {quoted(test.get('type', str))}")


def _message(test: Entry) -> dict[str, bytes]:
    return (
        {"msg": test.hex("msg"), "context": test.hex("ctx", "")} if "msg" in test else {"mu": test.hex("mu")}
    )
