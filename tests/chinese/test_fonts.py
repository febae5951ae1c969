"""Chinese in matplotlib, with and without a font for it."""

import io
import pickle
import warnings

import matplotlib as mpl
import pytest
from matplotlib import font_manager
from matplotlib.figure import Figure
from support.examples import penguins, textbook

import glasstree as gt
from glasstree.render.picture import drawing, fonts


def melon_tree():
    X, y = textbook("watermelon-3.0")
    return gt.CARTClassifier(pruning=None).fit(X, y), X, y


def signed_tree():
    """Its plots have minus signs, and a colour bar."""
    X, _ = textbook("watermelon-3.0")
    y = X.pop("含糖率") - 0.3
    return gt.CARTRegressor(max_depth=2, pruning=None).fit(X, y), X, y


PLOTS = {
    "tree": lambda ax: melon_tree()[0].plot(ax),
    "pruning": lambda ax: gt.plots.pruning_curve(melon_tree()[0], ax=ax),
    "importances": lambda ax: gt.plots.importances(melon_tree()[0], ax=ax),
    "regions": lambda ax: gt.plots.decision_regions(*melon_tree(), ax=ax),
    "colour bar": lambda ax: gt.plots.decision_regions(*signed_tree(), ax=ax),
    "steps": lambda ax: gt.plots.step_function(*signed_tree(), ax=ax),
    "impurities": lambda ax: gt.plots.impurity_curves(ax=ax),
    "roc": lambda ax: gt.plots.roc_curve(*melon_tree(), estimate=False, ax=ax),
    "gains": lambda ax: gt.plots.gains_curve(*melon_tree(), estimate=False, ax=ax),
    "calibration": lambda ax: gt.plots.calibration_curve(*melon_tree(), estimate=False, ax=ax),
}


def new_axes():
    return Figure(layout="constrained").subplots()


def save(ax, formats=("png", "svg")):
    """Matplotlib warns of each missing glyph as it draws, and in the tests a warning is an error."""
    for file_format in formats:
        ax.figure.savefig(io.BytesIO(), format=file_format, bbox_inches="tight")


@pytest.fixture
def chinese_font():
    if not fonts._chinese_fonts():
        pytest.skip("no Chinese font is installed")


@pytest.fixture
def list_fonts(monkeypatch):
    """Makes matplotlib list only its own fonts and the given ones, and find only the given files on the system."""
    manager = font_manager.fontManager
    own_fonts = [font for font in manager.ttflist if font.fname.startswith(mpl.get_data_path())]

    def forget():
        for cached in (fonts._chinese_fonts, drawing.text_style, manager._findfont_cached):
            cached.cache_clear()

    def list_only(listed=(), files=()):
        monkeypatch.setattr(manager, "ttflist", [*own_fonts, *listed])
        monkeypatch.setattr(font_manager, "findSystemFonts", lambda: files)
        forget()

    yield list_only
    forget()


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("name", PLOTS)
@pytest.mark.mostly_slow
def test_an_installed_font_is_used_without_any_setting(name, language, chinese_font, caplog):
    gt.set_language(language)
    settings = dict(mpl.rcParams.copy())
    save(PLOTS[name](new_axes()), ["png"])
    assert dict(mpl.rcParams.copy()) == settings
    assert not caplog.records


def test_the_font_stays_with_the_figure(chinese, chinese_font):
    ax = pickle.loads(pickle.dumps(PLOTS["steps"](new_axes())))
    ax.set_ylim(-7, 7)
    save(ax, ["png", "svg", "pdf"])


def test_the_users_own_font_comes_first_and_has_a_minus_sign_behind_it(chinese, chinese_font):
    with mpl.rc_context({"font.family": "cmss10"}):  # Like SimHei, it has no minus sign.
        ax = PLOTS["steps"](new_axes())
    assert ax.get_yticklabels()[0].get_fontfamily()[0] == "cmss10"
    assert any(label.get_text().startswith("−") for label in ax.get_yticklabels())
    save(ax)


def test_a_font_that_is_newer_than_matplotlibs_list_is_found(chinese, chinese_font, list_fonts, tmp_path):
    damaged = tmp_path / "damaged.ttf"
    damaged.write_text("not a font")
    list_fonts(files=[str(damaged), next(iter(fonts._chinese_fonts().values()))])
    save(PLOTS["impurities"](new_axes()))


def test_a_font_of_any_name_and_one_weight_will_do(chinese, chinese_font, list_fonts, caplog):
    path = next(iter(fonts._chinese_fonts().values()))
    list_fonts([font_manager.FontEntry(path, name="Brush", weight=500, size="scalable")])
    ax = PLOTS["tree"](new_axes())
    save(ax)
    assert "Brush" in ax.texts[0].get_fontfamily()
    assert not caplog.records


@pytest.mark.parametrize("has_placeholder_font", [True, False])
@pytest.mark.parametrize("name", PLOTS)
@pytest.mark.mostly_slow
def test_without_a_font_there_is_one_warning(name, has_placeholder_font, chinese, list_fonts, monkeypatch, caplog):
    list_fonts()
    if not has_placeholder_font:
        monkeypatch.setattr(fonts, "_PLACEHOLDER_FONT", "absent, as before matplotlib 3.11")
    with pytest.warns(gt.GlasstreeWarning) as caught:
        ax = PLOTS[name](new_axes())
    assert [warning.filename for warning in caught] == [__file__]
    save(ax)
    assert not caplog.records


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_warning_can_be_read_without_the_font(language, list_fonts):
    list_fonts()
    gt.set_language(language)
    with pytest.warns(gt.GlasstreeWarning) as caught:
        melon_tree()[0].to_png()
    (message,) = [str(warning.message) for warning in caught]
    assert message.count("Install a font") == 1
    assert all(word in message for word in ("Linux", "fonts-noto-cjk", "macOS", "Windows", "Microsoft YaHei"))
    assert message.isascii() == (language == "en")


def test_three_charts_in_one_figure_share_the_warning(chinese, list_fonts, cli):
    list_fonts()
    model, X, y = melon_tree()
    model.save("model.json")
    X.join(y).to_csv("melons.csv", index=False)
    errors = cli("evaluate", "model.json", "melons.csv", "--plot", "curves.png").err
    assert errors.count("Install a font") == 1
    assert "Glyph" not in errors


def test_other_figures_are_left_alone(list_fonts):
    list_fonts()
    save(gt.CARTClassifier(pruning=None, max_depth=1).fit(*penguins()).plot(new_axes()))

    filters = list(warnings.filters)
    with pytest.warns(gt.GlasstreeWarning):
        save(PLOTS["importances"](new_axes()))
    assert warnings.filters == filters
    other = new_axes()
    other.set_title("纹理")
    with pytest.warns(UserWarning, match="Glyph"):
        save(other)
