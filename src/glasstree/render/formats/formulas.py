"""Formulas that can be written as plain text, LaTeX or MathML.

Python's operators build them, and add the brackets that are needed. So `whole(1) - (whole(2) + whole(3)) / whole(7)` is
`1 − (2 + 3)/7` as text, and has a fraction in the other two forms.
"""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from html import escape
from typing import NamedTuple

from rich.cells import cell_len

from glasstree.render.formats.tex_escapes import MATH_SYMBOLS, math_text
from glasstree.text import printable

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_TILDE = "\u0303"


class Token(NamedTuple):
    """A piece of a formula within which no line may break."""

    text: str
    latex: str
    mathml: str


class Precedence(IntEnum):
    SUM = 0
    PRODUCT = 1
    ATOM = 2


_BREAK = Token("", "", "")  # a line may break here


@dataclass(frozen=True)
class Formula:
    tokens: tuple[Token, ...]
    precedence: Precedence = Precedence.ATOM
    value: float = math.nan  # what it comes to without rounding, if it has only numbers

    def __add__(self, other: "Formula") -> "Formula":
        return total([self, other])

    def __sub__(self, other: "Formula") -> "Formula":
        tokens = (*self.tokens, _BREAK, _infix("−"), *other.at_least(Precedence.PRODUCT).tokens)
        return Formula(tokens, Precedence.SUM, self.value - other.value)

    def __neg__(self) -> "Formula":
        minus = Token("−", "-", '<mo form="prefix">−</mo>')
        return Formula((minus, *self.at_least(Precedence.PRODUCT).tokens), Precedence.SUM, -self.value)

    def __mul__(self, other: "Formula") -> "Formula":
        left = self.at_least(Precedence.PRODUCT)
        right = other.at_least(Precedence.PRODUCT)
        return Formula((*left.tokens, _infix("×"), *right.tokens), Precedence.PRODUCT, self.value * other.value)

    def __truediv__(self, other: "Formula") -> "Formula":
        above = self.as_token()
        below = other.as_token()
        fraction = Token(
            text=f"{self.at_least(Precedence.PRODUCT).text}/{other.at_least(Precedence.ATOM).text}",
            latex=rf"\frac{{{above.latex}}}{{{below.latex}}}",
            mathml=f"<mfrac>{above.mathml}{below.mathml}</mfrac>",
        )
        return Formula((fraction,), Precedence.PRODUCT, self.value / other.value)

    def __pow__(self, exponent: "Formula") -> "Formula":
        base = Formula((self.at_least(Precedence.ATOM).as_token(),))
        power = script(base, above=exponent)
        return Formula(power.tokens, Precedence.PRODUCT, self.value**exponent.value)

    def __call__(self, *arguments: "Formula") -> "Formula":
        """This as the name of a function, such as Gain(D, a)."""
        return Formula((*self.tokens, *enclosed("(", separated(arguments), ")").tokens))

    @property
    def text(self) -> str:
        return "".join(token.text for token in self.tokens)

    def at_least(self, precedence: Precedence) -> "Formula":
        """In brackets, if it would otherwise come apart beside an operator of this precedence."""
        if self.precedence >= precedence:
            return self
        if any(r"\frac" in token.latex for token in self.tokens):
            return Formula(
                (_tall_bracket("(", r"\Bigl("), *self.tokens, _tall_bracket(")", r"\Bigr)")), value=self.value
            )
        return Formula(enclosed("(", self, ")").tokens, value=self.value)

    def as_token(self) -> Token:
        return _merged(self.tokens)

    def pieces(self) -> list[Token]:
        """The parts between which a line may break."""
        groups: list[list[Token]] = [[]]
        for token in self.tokens:
            if token is _BREAK:
                groups.append([])
            else:
                groups[-1].append(token)
        return [_merged(group) for group in groups if group]

    def lines(self, width: int) -> list[list[Token]]:
        """The pieces of each line, if a line holds so many characters of the plain text."""
        lines: list[list[Token]] = []
        room = 0
        for piece in self.pieces():
            if not lines or cell_len(piece.text) > room:
                lines.append([])
                room = width
            lines[-1].append(piece)
            room -= cell_len(piece.text)
        return lines


def _merged(tokens: Iterable[Token]) -> Token:
    texts, latexes, mathmls = zip(*tokens, strict=True)
    return Token("".join(texts), " ".join(filter(None, latexes)), f"<mrow>{''.join(mathmls)}</mrow>")


def _infix(sign: str) -> Token:
    return Token(f" {sign} ", MATH_SYMBOLS.get(sign, sign), f'<mo form="infix">{escape(sign)}</mo>')


def _bracket(sign: str) -> Token:
    return Token(sign, MATH_SYMBOLS.get(sign, sign), f'<mo stretchy="false" lspace="0" rspace="0">{sign}</mo>')


def _tall_bracket(sign: str, latex: str) -> Token:
    """One that stretched to fit would not let a line break inside it."""
    return Token(sign, latex, f'<mo stretchy="true" minsize="1.8em" maxsize="1.8em" lspace="0" rspace="0">{sign}</mo>')


def _joined(parts: Iterable[Formula], *separator: Token) -> tuple[Token, ...]:
    tokens: list[Token] = []
    for part in parts:
        if tokens:
            tokens += separator
        tokens += part.tokens
    return tuple(tokens)


# The smallest formulas.


def number(value: float, digits: str) -> Formula:
    """A number that is printed as these `digits`, such as "0.998" or "42.9%"."""
    if digits.startswith("-"):
        return -number(-value, digits[1:])
    latex = rf"\mathrm{{{digits}}}" if "e" in digits else digits.replace("%", r"\%")
    return Formula((Token(digits, latex, f"<mn>{digits}</mn>"),), value=value)


def whole(value: int) -> Formula:
    return number(value, str(value))


def symbol(name: str, tilde: bool = False) -> Formula:
    """A letter, which is set in italics, or a longer name such as Gain, which is upright."""
    latex = MATH_SYMBOLS.get(name, name)
    if len(name) > 1:
        latex = r"\mathrm{" + name.replace("_", r"\_") + "}"
    if not tilde:
        return Formula((Token(name, latex, f"<mi>{name}</mi>"),))
    mathml = f'<mover accent="true"><mi>{name}</mi><mo stretchy="false">~</mo></mover>'
    return Formula((Token(name + _TILDE, rf"\tilde{{{latex}}}", mathml),))


def words(text: str) -> Formula:
    """Any text, such as a column's name. It stays text in every form, and a line may break after a space."""
    tokens = []
    for word in re.findall(r"[^ 、，]*[ 、，]+|.+", printable(text)):
        mathml = escape(word).replace(" ", "&#160;")
        tokens += [_BREAK, Token(word, math_text(word), f"<mtext>{mathml}</mtext>")]
    return Formula(tuple(tokens[1:]) or (_BREAK,))


# Formulas of formulas.


def script(base: Formula, below: Formula | None = None, above: Formula | None = None) -> Formula:
    """The base with a subscript or a superscript."""
    last = base.tokens[-1]
    if below is not None:
        last = _with_script(last, below, "_", _SUBSCRIPTS, "msub")
    if above is not None:
        last = _with_script(last, above, "^", _SUPERSCRIPTS, "msup")
    return Formula((*base.tokens[:-1], last))


def _with_script(base: Token, index: Formula, mark: str, small_digits: dict[int, int], tag: str) -> Token:
    small = index.as_token()
    if small.text.isascii() and small.text.isdigit():
        text = base.text + small.text.translate(small_digits)
    else:
        text = base.text + mark + index.at_least(Precedence.ATOM).text
    return Token(text, f"{base.latex}{mark}{{{small.latex}}}", f"<{tag}>{base.mathml}{small.mathml}</{tag}>")


def total(terms: Iterable[Formula]) -> Formula:
    first, *others = terms
    if not others:
        return first
    # A term with a minus sign needs brackets, and so does a sum that is added as a whole.
    parts = [first, *(term.at_least(Precedence.PRODUCT) for term in others)]
    return Formula(_joined(parts, _BREAK, _infix("+")), Precedence.SUM, sum(part.value for part in parts))


def sum_over(index: str, term: Formula) -> Formula:
    sign = Token(f"Σ_{index} ", rf"\sum_{{{index}}}", f"<munder><mo>∑</mo><mi>{index}</mi></munder>")
    return Formula((sign, *term.at_least(Precedence.PRODUCT).tokens), Precedence.PRODUCT)


def log2(argument: Formula) -> Formula:
    name = Token("log₂", r"\log_{2}", "<msub><mi>log</mi><mn>2</mn></msub>")
    return _applied(name, argument, math.log2(argument.value))


def ln(argument: Formula) -> Formula:
    return _applied(Token("ln", r"\ln", "<mi>ln</mi>"), argument, math.log(argument.value))


def _applied(name: Token, argument: Formula, value: float) -> Formula:
    """Plain text needs brackets around a fraction, where the other forms do not."""
    typeset = argument.at_least(Precedence.PRODUCT).as_token()
    token = Token(
        text=f"{name.text}({argument.text})",
        latex=f"{name.latex} {typeset.latex}",
        mathml=f'{name.mathml}<mspace width="0.17em"></mspace>{typeset.mathml}',
    )
    return Formula((token,), value=value)


def sqrt(argument: Formula) -> Formula:
    inside = argument.as_token()
    token = Token(f"√({inside.text})", rf"\sqrt{{{inside.latex}}}", f"<msqrt>{inside.mathml}</msqrt>")
    return Formula((token,), value=math.sqrt(argument.value))


def magnitude(argument: Formula) -> Formula:
    """An absolute value, or the size of a set."""
    return Formula(enclosed("|", argument, "|").tokens, value=abs(argument.value))


def enclosed(opening: str, inside: Formula, closing: str) -> Formula:
    return Formula((_bracket(opening), *inside.tokens, _bracket(closing)))


def separated(items: Iterable[Formula]) -> Formula:
    """The items with commas between them."""
    return Formula(_joined(items, Token(", ", ",", '<mo form="infix">,</mo>'), _BREAK), Precedence.SUM)


def related(left: Formula, sign: str, right: Formula) -> Formula:
    """A comparison, such as `7.5 ≤ 8.6`."""
    return Formula(_joined([left, right], _BREAK, _infix(sign)), Precedence.SUM)


def equation(*sides: Formula, note: str = "") -> Formula:
    """The sides with = between them, and then a remark in words. A side that repeats another is left out."""
    by_text = {side.text: side for side in sides}
    tokens = _joined(by_text.values(), _BREAK, _infix("="))
    if note:
        gap = Token("    ", r"\qquad", '<mspace width="1.6em"></mspace>')
        tokens = (*tokens, _BREAK, gap, *words(note).tokens)
    return Formula(tokens, Precedence.SUM)
