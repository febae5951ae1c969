"""Reading printed arithmetic back, as a student would: each form becomes Python, which is then worked out."""

import math
import re
from xml.etree import ElementTree

SIGNS = str.maketrans({"−": "-", "×": "*", "\xa0": " "})
ROUNDED = re.compile(r"\d+\.\d{3,}(?:e[+-]\d+)?|\d+\.\d(?=%)")
NUMERIC = re.compile(r"(?:[-+*/(), .%\d]|\de[+-]|abs|sqrt|frac|min|LOG2|LN)+")
OPENING, CLOSING = "({", ")}"


class Function:
    """`LOG2 ** x` takes the one factor that follows it, as log₂ x does in print."""

    def __init__(self, function):
        self.function = function

    def __pow__(self, argument):
        return self.function(argument)


NAMES = {
    "LOG2": Function(math.log2),
    "LN": Function(math.log),
    "sqrt": math.sqrt,
    "frac": lambda above, below: above / below,
    "min": lambda *values: min(values),
}


def evaluate(source):
    return eval(source.replace("%", "/100"), dict(NAMES))


def tolerance(source):
    """How far the rounding of its printed numbers can move an expression."""
    value = evaluate(source)
    error = 1e-9 * abs(value)
    for match in ROUNDED.finditer(source):
        digits, _, exponent = match[0].partition("e")
        half_unit = 0.5 * 10.0 ** (int(exponent or 0) - len(digits.partition(".")[2]))
        moves = []
        for moved in (float(match[0]) + half_unit, float(match[0]) - half_unit):
            try:
                moves.append(abs(evaluate(f"{source[: match.start()]}({moved!r}){source[match.end() :]}") - value))
            except (ValueError, TypeError):  # it was on the edge of a root's domain
                continue
        error += max(moves)
    return error * 1.05 + 1e-300  # the moves do not quite add up


def holds(left, sign, right):
    difference = evaluate(left) - evaluate(right)
    allowed = tolerance(left) + tolerance(right)
    return {"=": abs(difference), "≤": difference, ">": -difference}[sign] <= allowed


def claims(source):
    """The pairs of neighbouring sides that have only numbers, with the sign between them."""
    sides = [""]
    signs = []
    depth = 0
    for character in source:
        depth += (character in OPENING) - (character in CLOSING)
        if depth == 0 and character in "=≤>":
            signs.append(character)
            sides.append("")
        else:
            sides[-1] += character
    sides = [side.strip() for side in sides]
    triples = zip(sides, signs, sides[1:], strict=False)
    return [
        (left, sign, right) for left, sign, right in triples if NUMERIC.fullmatch(left) and NUMERIC.fullmatch(right)
    ]


def with_abs(source):
    return re.sub(r"\|(.*?)\|", r"abs(\1)", source)


def claims_of_text(text):
    found = []
    for formula in re.findall(r"^  \S.*(?:\n {6}.*)*", text, re.MULTILINE):
        source = re.sub(r"\n {6}", " ", formula).strip().split("   ")[0]
        source = source.replace("log₂", "LOG2 ** ").replace("ln(", "LN ** (").replace("√", "sqrt")
        source = source.replace("²", "**2").replace("^", "**")
        found += claims(with_abs(source.translate(SIGNS)))
    return found


LATEX_COMMANDS = {
    r"\log_{2}": "LOG2 **",
    r"\ln": "LN **",
    r"\frac{": "frac(",
    r"\sqrt{": "sqrt(",
    r"\Bigl": "",
    r"\Bigr": "",
    r"\times": "*",
    r"\vert": "|",
    r"\le ": "≤ ",
    r"\gt": ">",
    r"\%": "%",
    r"\lbrace": "(",
    r"\rbrace": ")",
    "^{": "**(",
    "}{": ",",
    "{": "(",
    "}": ")",
}


def claims_of_latex(latex):
    """Markdown has the same formulas."""
    found = []
    for formula in re.findall(r"^& (.*)", latex.replace("\\\\\n& \\qquad {} ", ""), re.MULTILINE):
        source = formula.removesuffix(r" \\").split(r"\qquad")[0]
        source = re.sub(r"\\mathrm\{([\d.e+-]+|min)\}", r"\1", source)
        for command, python in LATEX_COMMANDS.items():
            source = source.replace(command, python)
        found += claims(with_abs(source))
    return found


def claims_of_html(html):
    found = []
    for formula in re.findall(r'<p class="formula".*?</p>', html):
        source = python_of(ElementTree.fromstring(formula)).split("NOTE")[0]
        found += claims(with_abs(source.translate(SIGNS)))
    return found


def python_of(element):
    parts = [python_of(child) for child in element]
    match element.tag:
        case "mfrac":
            return f"frac({parts[0]}, {parts[1]})"
        case "msup":
            return f"{parts[0]}**({parts[1]})"
        case "msqrt":
            return f"sqrt({parts[0]})"
        case "msub":
            return "LOG2 **" if parts == ["log", "2"] else "subscript"
        case "mspace":
            return "NOTE" if element.get("width") == "1.6em" else " "
        case "mtext":
            return "words"
        case "mi" if element.text == "ln":
            return "LN **"
    return element.text or " ".join(parts)
