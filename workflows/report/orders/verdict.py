"""What a comparison of orders found, in a few sentences."""

from collections.abc import Iterator

from workflows.report import measures
from workflows.report.intervals import Estimate
from workflows.report.orders.scores import (
    FEWEST_GROUPS,
    PASSES,
    Choice,
    Score,
    against_base,
    against_margin,
    gap_closed,
    reference,
)

_SENTENCES = {
    "en": {
        "none": "Only oracles ran, and they need the truth, so none can be recommended.",
        "use": "Use {label}: {metric} {value} in {passes:.1f} forward passes an example.",
        measures.GAIN: "Picked on half of the rows, it beats the next best, {other}, on the other half: {gap}.",
        measures.HARM: "Picked on half of the rows, it loses to {other} on the other half: {gap}. Decode more rows.",
        measures.NO_DIFFERENCE: "Picked on half of the rows, it shows no detectable difference from the next best, "
        "{other}, on the other half: {gap}.",
        "few": "Too few rows to recommend an order: {count} passages or problems, where it takes {fewest}.",
        "lead": "On half of them {label} did best. It has {metric} {value} on all.",
        "trained": "Training changed it by {gap} from the untuned base.",
        "merger": "Unmask orders in {count} runs",
        "zero": "Without the truth, no order got a row right in the half that picks, so none is recommended.",
        "length": "It was told each response's true length. For new text, compare the orders at a fixed --length.",
        "oracle": "The oracle {label}, which sees the truth, differs from it by {gap}.",
        "planner": "The planner differs from margin by {gap}.",
        "closed": "That is a share of {share} of the gap from margin to gt-margin.",
        "range": "{value} ({low} to {high})",
    },
    "ja": {
        "none": "正解を参照するオラクルしか実行していないため、推奨できる順序はありません。",
        "use": "{label} を推奨します。{metric} は {value}、1 例あたりの順伝播は {passes:.1f} 回です。",
        measures.GAIN: "半分の例で選び、残りの半分で次点の {other} を上回りました。差は {gap} です。",
        measures.HARM: "半分の例で選びましたが、残りの半分では {other} を下回りました。"
        "差は {gap} です。例を増やしてください。",
        measures.NO_DIFFERENCE: "半分の例で選びました。残りの半分では次点の {other} との差は検出できません。"
        "差は {gap} です。",
        "few": "例が少なすぎるため、順序は推奨しません（{count} 件。{fewest} 件以上が必要です）。",
        "lead": "半分の例では {label} が最良でした。全体での {metric} は {value} です。",
        "trained": "学習前のベースモデルとの差は {gap} です。",
        "merger": "{count} 件の実行におけるマスク解除の順序",
        "zero": "正解を参照しない順序は、選択に使う半分の例ですべて不正解のため、推奨できる順序はありません。",
        "length": "応答の正しい長さを与えた結果です。新しい文章に使うには、--length を固定して比較してください。",
        "oracle": "正解を参照するオラクル {label} との差は {gap} です。",
        "planner": "planner と margin の差は {gap} です。",
        "closed": "これは margin と gt-margin の差に対して {share} の割合です。",
        "range": "{value}（{low}〜{high}）",
    },
}


def merger(count: int, language: str) -> str:
    return _SENTENCES[language]["merger"].format(count=count)


def sentences(scores: list[Score], picked: Choice | None, language: str) -> Iterator[str]:
    words = _SENTENCES[language]

    def spoken(estimate: Estimate, sign: str = "") -> str:
        value, low, high = (each if each is None else f"{each:{sign}.3f}" for each in estimate[:3])
        return words["range"].format(value=value, low=low, high=high) if low else str(value)

    if not picked:
        yield words["none" if all(each.uses_truth for each in scores) else "zero"]
        return
    winner, other, gap = picked
    value, passes = spoken(winner.estimates[winner.metric]), winner.samples[PASSES].mean
    if not picked.is_settled:
        yield words["few"].format(count=winner.groups, fewest=FEWEST_GROUPS)
    phrase = "use" if picked.is_settled else "lead"
    yield words[phrase].format(label=winner.label, metric=winner.metric, value=value, passes=passes)
    if other and gap and picked.is_settled:
        yield words[measures.reading(gap, winner.metric)].format(other=other.label, gap=spoken(gap, "+"))
    if learned := against_base(winner, scores):
        yield words["trained"].format(gap=spoken(learned, "+"))
    if winner.knows_length:
        yield words["length"]
    oracles = [each for each in scores if each.uses_truth and each.column == winner.column]
    if oracles:  # gt-margin comes last
        yield words["oracle"].format(label=oracles[-1].order, gap=spoken(oracles[-1].against(winner), "+"))
    planner = winner if winner.order == "planner" else reference("planner", winner, scores)
    if planner and (gain := against_margin(planner, scores)):
        yield words["planner"].format(gap=spoken(gain, "+"))
        if share := gap_closed(planner, scores):
            yield words["closed"].format(share=spoken(share))
