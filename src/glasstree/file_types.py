"""The types of file that glasstree writes, and the suffixes that name them."""

from dataclasses import dataclass

from glasstree.language import tr_noop


@dataclass(frozen=True)
class Format:
    name: str  # as messages call it, by way of `tr`
    suffixes: tuple[str, ...]  # a file name with one of these selects the format; the usual one is first
    also_fits: tuple[str, ...] = ()  # these are accepted too, but do not select it: CSV may be written to a .txt
    can_be_gzipped: bool = True


CSV = Format("CSV", (".csv",), also_fits=(".txt",))
TSV = Format("TSV", (".tsv", ".tab"))
XLSX = Format(tr_noop("a workbook"), (".xlsx",), can_be_gzipped=False)
PARQUET = Format("Parquet", (".parquet", ".pq"), can_be_gzipped=False)
JSON = Format("JSON", (".json",), also_fits=(".txt",))
MODEL = Format(tr_noop("a model file"), (".json",), also_fits=(".txt",), can_be_gzipped=False)
COMPACT_MODEL = Format(tr_noop("a compact model file"), (".glasstree",), can_be_gzipped=False)
TEXT = Format(tr_noop("text"), (".txt",), also_fits=(".md", ".markdown"))
MARKDOWN = Format("Markdown", (".md", ".markdown"), also_fits=(".txt",))
HTML = Format("HTML", (".html", ".htm"), also_fits=(".txt",))
LATEX = Format("LaTeX", (".tex",), also_fits=(".txt",))
SVG = Format("SVG", (".svg",), also_fits=(".xml", ".html", ".htm", ".txt"))
PNG = Format("PNG", (".png",))
PDF = Format("PDF", (".pdf",))
SQL = Format("SQL", (".sql",), also_fits=(".txt",))
PYTHON = Format("Python", (".py", ".python"), also_fits=(".txt",))
ONNX = Format("ONNX", (".onnx",))
PMML = Format("PMML", (".pmml",), also_fits=(".xml",))
DOT = Format("Graphviz", (".dot", ".gv"), also_fits=(".txt",))
MERMAID = Format("Mermaid", (".mmd", ".mermaid"), also_fits=(".txt", ".md", ".markdown"))
RULES = Format(tr_noop("rules"), (".rules",), also_fits=(".txt", ".md", ".markdown"))
