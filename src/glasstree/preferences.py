"""What a user sets once for the whole process."""

from glasstree.errors import InputError, listed
from glasstree.language import LANGUAGES, choose_language, language_code, tr


def set_language(language: str | None) -> None:
    """Choose the language of everything that a person reads: trees, working, reasons, plots, warnings and errors.

    What a program reads stays the same in every language. That includes the names of parameters, the columns of
    DataFrames, the keys of JSON, and exported code.

    Parameters
    ----------
    language : {"en", "zh"} or None
        English or Simplified Chinese. With None, the environment variable `GLASSTREE_LANGUAGE` decides, as it does
        before the first call. Without that variable, the language is English.

    Examples
    --------
    >>> import glasstree as gt
    >>> gt.set_language("zh")
    >>> X = [[0], [1]]
    >>> gt.ID3Classifier().fit(X, ["否", "是"]).steps(X, ["否", "是"]).stops[1]
    '其中所有样本的目标值相同'
    >>> gt.set_language(None)
    """
    code = None if language is None else language_code(language)
    if code is None and language is not None:
        raise InputError(
            tr("The language must be one of {known}, not {given!r}.", known=listed(LANGUAGES), given=language)
        )
    choose_language(code)
