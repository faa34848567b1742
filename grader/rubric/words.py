"""Small pieces of the sentences that checks write."""

from collections.abc import Iterable


def listed(items: Iterable[str], last: str = "and") -> str:
    *most, final = list(items) or ["none"]
    return f"{', '.join(most)} {last} {final}" if most else final


def code(value: object) -> str:
    text = f"{value:g}" if isinstance(value, float) else repr(value)
    return f"`{text[:80].replace('`', '')}`"


def setting(name: str, value: object) -> str:
    return f"`{name}={code(value)[1:]}"


def counted(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"
