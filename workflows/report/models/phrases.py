"""The words of the first screen, in English and Japanese. They are for readers who know no statistics."""

from workflows.report.intervals import Estimate
from workflows.report.measures import GAIN, HARM, NO_DIFFERENCE
from workflows.report.models.quiz.samples import ASKED, HELD_OUT, RECALL, TRAINED
from workflows.report.models.results import Result
from workflows.report.settings import label_of

_NOTICED = 0.1  # a difference that a reader would wonder at being called none
_PHRASES = {
    # Models
    "model base": ("the untuned base", "ベースモデル"),
    "model adapter": ("the adapter", "このアダプター"),
    "model blanks": ("blank training", "穴埋め学習"),
    "model text": ("plain text training", "本文そのままの学習"),
    "model no-hints": ("blank training without hints", "ヒントなしの穴埋め学習"),
    "model recover": ("passage recovery training", "本文の復元学習"),
    "model diffusion": ("the diffusion model", "拡散学習したモデル"),
    "model mlm": ("the masked-word model", "MLMで学習したモデル"),
    "with text": ("{share:.0%} plain text", "本文{share:.0%}を混合"),
    "with options": ("{model} ({options})", "{model}（{options}）"),
    "ja": ("Japanese", "日本語"),
    "en": ("English", "英語"),
    "and": (" and ", "と"),
    ",": (", ", "、"),
    " ": (" ", ""),
    # Headlines
    f"use {RECALL}": (
        "Use {model}: it recalls the wording of your documents.",
        "推奨は{model}です。文書の文言を覚えています。",
    ),
    f"use {ASKED}": (
        "Use {model}: it answers more questions on your documents.",
        "推奨は{model}です。文書についての質問に、より多く答えられます。",
    ),
    "use unclaimed": (
        "Use {model}: it does better on the quiz, but is not shown to have learned your documents.",
        "推奨は{model}です。クイズの成績は上がりましたが、文書を覚えたとまでは言えません。",
    ),
    f"keep {NO_DIFFERENCE}": (
        "Keep the untuned base: training made no detectable difference in {measure}.",
        "推奨はベースモデルのままです。{measure}に、学習による差は確認できません。",
    ),
    f"keep {HARM}": (
        "Keep the untuned base: training made it worse in {measure}.",
        "推奨はベースモデルのままです。{measure}は、学習で悪化しました。",
    ),
    "no base": (
        "{model} did best on the quiz, but there is no base to compare it with.",
        "クイズでは{model}が最良でしたが、比べるベースモデルの結果がありません。",
    ),
    f"measure {RECALL}": ("recalling the wording", "文言の記憶"),
    f"measure {ASKED}": ("answering questions", "質問への回答"),
    "evaluated knows": ("{model} has learned the wording of your documents.", "{model}は文書の文言を覚えています。"),
    f"evaluated {GAIN}": (
        "{model} does better on the quiz, but is not shown to have learned your documents.",
        "{model}はクイズの成績が上がりましたが、文書を覚えたとまでは言えません。",
    ),
    f"evaluated {NO_DIFFERENCE}": (
        "{model} is not shown to have learned your documents.",
        "{model}が文書を覚えたことは確認できません。",
    ),
    f"evaluated {HARM}": (
        "{model} does worse on the quiz than the untuned base.",
        "{model}はクイズの成績がベースモデルより下がりました。",
    ),
    "evaluated alone": ("{model} took a quiz on your documents.", "文書のクイズでの{model}の成績です。"),
    "unknown": (
        "It is not known whether training taught your documents.",
        "学習で文書を覚えたかは判定できません。",
    ),
    "unknown no base": (
        "It is not known whether training taught your documents: there is no base to compare with.",
        "比べるベースモデルがないため、学習で文書を覚えたかは判定できません。",
    ),
    "unknown unreadable": (
        "It is not known whether training taught your documents: this model cannot spell the quiz's terms, or fit its "
        "passages.",
        "このモデルはクイズの語句を表記できないか、段落が長すぎるため、学習で文書を覚えたかは判定できません。",
    ),
    "no winner corpus": (
        "No winner is named: the corpus is too small for the quiz.",
        "推奨はありません。クイズには文書が少なすぎます。",
    ),
    "no winner budget": (
        "No winner is named: training covered too few passages for the quiz.",
        "推奨はありません。クイズには学習した段落が少なすぎます。",
    ),
    "no winner no_set": (
        "No winner is named: the trials share no set of trained passages.",
        "推奨はありません。各設定に共通の学習段落がありません。",
    ),
    "no winner": (
        "No winner is named: the quiz has too few questions to judge one.",
        "推奨はありません。判定するにはクイズの問題が少なすぎます。",
    ),
    "nothing": ("The model could not be quizzed.", "クイズの問題を作れませんでした。"),
    "but forgot": ("It got worse at general {languages}.", "一般的な{languages}の力は下がりました。"),
    # What to use
    "topic use": ("What to use", "使うもの"),
    "folder": ("The adapter in {folder}.", "{folder} のアダプター。"),
    "as it is": (
        "The model as it is. The figures below are of {model}, the best of the trained.",
        "元のモデルをそのまま使います。以下は、学習した中で最良だった{model}の数値です。",
    ),
    # What it knows
    f"topic {RECALL}": ("Recalls the wording", "文言の記憶"),
    f"topic {ASKED}": ("Answers questions", "質問への回答"),
    "against base": (
        "{own:.0%} right, against {other:.0%} for the base: {gap}.",
        "正答率は{own:.0%}、ベースモデルは{other:.0%}で、{gap}。",
    ),
    "against text": ("Plain text training gets {other:.0%}: {gap}.", "本文そのままの学習は{other:.0%}で、{gap}。"),
    f"points {GAIN}": (
        "{size:.0f} points better (likely {low:.0f} to {high:.0f})",
        "{size:.0f}ポイント上回ります（誤差を含めて{low:.0f}〜{high:.0f}）",
    ),
    f"points {HARM}": (
        "{size:.0f} points worse (likely {low:.0f} to {high:.0f})",
        "{size:.0f}ポイント下回ります（誤差を含めて{low:.0f}〜{high:.0f}）",
    ),
    f"points {NO_DIFFERENCE}": ("no detectable difference", "差は確認できません"),
    "points maybe": (
        "no detectable difference, since {size:.0f} points may be luck",
        "{size:.0f}ポイントの差は偶然の範囲です",
    ),
    "this model": ("this model is {gap}", "このモデルが{gap}"),
    "only wording": (
        "It recalls the wording, but is not shown to answer any better.",
        "文言は覚えていますが、質問に答える力が上がったとは言えません。",
    ),
    "recall would pick": (
        "--metric quiz_recall picks by this.",
        "こちらで選ぶには --metric quiz_recall を指定します。",
    ),
    "rival": (
        "The best other method, {model}, gets {other:.0%}.",
        "他の方法では{model}の{other:.0%}が最高です。",
    ),
    "topic benchmark": ("Your benchmark", "ベンチマーク"),
    "benchmark judged": (
        "These are the {count:,} questions that had no part in picking it.",
        "モデル選びに使わなかった{count:,}問での数値です。",
    ),
    "against m0": (
        "Training without blanks (m=0) gets {other:.0%}: {gap}.",
        "穴埋めなし（m=0）は{other:.0%}で、{gap}。",
    ),
    "against plain": ("Plain mixing gets {other:.0%}: {gap}.", "通常の混合は{other:.0%}で、{gap}。"),
    "no text": (
        "No plain text training was run with the same options.",
        "同じ条件での本文そのままの学習とは比べていません。",
    ),
    "score": ("{model} gets {own:.0%} right.", "{model}の正答率は{own:.0%}です。"),
    "scores": ("The trained models get {low:.0%} to {high:.0%}.", "学習したモデルは{low:.0%}〜{high:.0%}です。"),
    "ceiling": ("With the passage in view the base gets {own:.0%}.", "段落を見せたベースモデルは{own:.0%}です。"),
    f"on {HELD_OUT}": ("These are passages that were not trained on.", "学習していない段落での数値です。"),
    "topic claim": ("Learned the documents", "文書を覚えたか"),
    "claim": (
        "Yes. It gained {own:+.0f} points on trained passages and {other:+.0f} on passages that it never saw, and "
        "that gap is more than luck.",
        "はい。学習した段落では{own:+.0f}ポイント、学習していない段落では{other:+.0f}ポイントで、この差は偶然では説明できません。",
    ),
    "no claim": (
        "Not shown. It gained {own:+.0f} points on trained passages and {other:+.0f} on passages that it never saw, "
        "so it may only have grown used to this kind of text.",
        "確認できません。学習した段落では{own:+.0f}ポイント、学習していない段落でも{other:+.0f}ポイントで、"
        "この種の文章に慣れただけかもしれません。",
    ),
    "claim of wording": (
        "Its recall of the wording, though, does come from these documents.",
        "ただし文言の記憶は、この文書を学習した効果です。",
    ),
    "no control": (
        "Not shown. That takes {fewest} held-out passages to compare with, and the quiz has {count}.",
        "確認できません。比較には学習していない段落が{fewest}個必要ですが、クイズには{count}個しかありません。",
    ),
    "no_set": (
        "Not known. The trials were quizzed on held-out passages only. A sweep in a new folder, without "
        "--passages 0, trains them all on one set and can tell.",
        "わかりません。学習していない段落だけで出題しました。--passages 0 を付けずに新しいフォルダーで実行すれば、"
        "共通の段落で学習して判定できます。",
    ),
    "other_text": (
        "Not known. The adapter trained on none of these passages, so all of them count as held out.",
        "わかりません。このアダプターはこれらの段落を学習していないため、すべて学習していない段落として扱いました。",
    ),
    # How much of the corpus
    "topic share": ("Share of the corpus", "対象の範囲"),
    "share": (
        "Training covered {trained:,} of {corpus:,} passages ({share}), and {quizzed:,} of them are in the quiz.",
        "全{corpus:,}段落のうち{trained:,}段落（{share}）を学習し、そのうち{quizzed:,}段落から出題しました。",
    ),
    "passes": ("Each was met about {passes:g} times.", "各段落の学習は約{passes:g}回です。"),
    "one pass": ("Each was met about once.", "各段落の学習は約1回です。"),
    "assumed": (
        "It is not known what this model trained on. {quizzed:,} passages of the training split stand in for that.",
        "このモデルが学習した段落は不明です。学習用の{quizzed:,}段落を学習済みとみなして出題しました。",
    ),
    "the rest": ("It was taught nothing of the rest.", "残りの段落は学習していません。"),
    # What it forgot
    "topic forgot": ("What it forgot", "忘れたこと"),
    f"general {HARM}": (
        "General {language} got worse: it is {size:.1%} harder for the model to predict.",
        "一般的な{language}は悪化しました（予測の迷いが{size:.1%}増加）。",
    ),
    f"general {GAIN}": (
        "General {language} got better: it is {size:.1%} easier for the model to predict.",
        "一般的な{language}は改善しました（予測の迷いが{size:.1%}減少）。",
    ),
    f"general {NO_DIFFERENCE}": (
        "General {language} shows no detectable change.",
        "一般的な{language}に変化は確認できません。",
    ),
    "general harmed": ("General {language} got worse with {models}.", "一般的な{language}は、{models}で悪化しました。"),
    "general unharmed": (
        "No model got detectably worse at general {language}.",
        "一般的な{language}の悪化は、どのモデルでも確認できません。",
    ),
    # How sure
    "topic sure": ("How sure", "確かさ"),
    "judged": (
        "The quiz figures rest on {count:,} four-choice questions that had no part in picking the model.",
        "クイズの数値は、モデル選びに使わなかった4択{count:,}問によるものです。",
    ),
    "asked": (
        "The quiz figures rest on {count:,} four-choice questions.",
        "クイズの数値は4択{count:,}問によるものです。",
    ),
    "likely": ("Gains and ranges are judged at 95% confidence.", "差と誤差は信頼水準95%で判定しています。"),
    "too few": ("That is too few to judge a gain.", "差を判定するには少なすぎます。"),
    "one seed": (
        "Training ran once, and may go differently again (--seeds repeats it).",
        "学習は1回だけで、やり直すと結果が変わることがあります（--seeds で繰り返せます）。",
    ),
    "one seed in a grid": (
        "Training ran once, and may go differently again (--grid seed=0,1,2 repeats it).",
        "学習は1回だけで、やり直すと結果が変わることがあります（--grid seed=0,1,2 で繰り返せます）。",
    ),
    "seeds": ("Training ran {count} times.", "学習は{count}回繰り返しました。"),
    "need gain": (
        "To tell a gain of {size:.0f} points in {measure} from luck, the quiz needs about {trained:,} trained "
        "passages.",
        "{measure}の{size:.0f}ポイントの差を偶然と見分けるには、学習した段落が約{trained:,}個必要です。",
    ),
    "need claim": (
        "To tell whether it is your documents, the quiz needs about {trained:,} trained and {held_out:,} held-out "
        "passages.",
        "文書を覚えたかを見分けるには、学習した段落が約{trained:,}個、学習していない段落が約{held_out:,}個必要です。",
    ),
    "at most": (
        "A gain of more than {size:.0f} points in {measure} is unlikely.",
        "{measure}に{size:.0f}ポイントを超える改善はなさそうです。",
    ),
    "topic need": ("What is needed", "必要なもの"),
    "lacking corpus": (
        "A verdict from the quiz needs about {characters:,} characters of text, or {passages:,} passages. This corpus "
        "has {corpus:,} passages.",
        "クイズでの判定には約{characters:,}文字（{passages:,}段落）の文章が必要です。この文書は{corpus:,}段落です。",
    ),
    "lacking budget": (
        "For a verdict from the quiz, training must cover {passages:,} passages. Raise --tokens, --examples or "
        "--passages.",
        "クイズでの判定には{passages:,}段落の学習が必要です。"
        "--tokens、--examples、--passages のいずれかを増やしてください。",
    ),
    # Tune or retrieve
    "topic book": ("Tune or retrieve", "学習か検索か"),
    "book both": ("Do both: together they do best.", "両方です。組み合わせが最良でした。"),
    "book tune": ("Tune: retrieval is not shown to add to it.", "学習です。検索を加える効果は確認できません。"),
    "book retrieve": ("Retrieve: tuning is not shown to add to it.", "検索です。学習を加える効果は確認できません。"),
    "book either": (
        "Either helps, and neither is detectably ahead. Retrieval needs no training.",
        "どちらも有効で、優劣は確認できません。検索なら学習は不要です。",
    ),
    "book neither": ("Neither made a detectable gain.", "どちらにも改善は確認できません。"),
    "book scores": (
        "On {count:,} of your questions the base gets {base:.0%}, tuning {tuned:.0%}, retrieval {retrieved:.0%}, and "
        "both {both:.0%}.",
        "ベンチマーク{count:,}問の正答率は、ベースモデル{base:.0%}、学習{tuned:.0%}、検索{retrieved:.0%}、両方{both:.0%}です。",
    ),
    f"book alone {GAIN}": ("Retrieval helps this model.", "このモデルには検索が有効です。"),
    f"book alone {HARM}": ("Retrieval makes this model worse.", "このモデルは検索で悪化します。"),
    f"book alone {NO_DIFFERENCE}": ("Retrieval made no detectable difference.", "検索による差は確認できません。"),
    "book score": (
        "On {count:,} of your questions it gets {closed:.0%} without retrieval and {opened:.0%} with it.",
        "ベンチマーク{count:,}問の正答率は、検索なしで{closed:.0%}、検索ありで{opened:.0%}です。",
    ),
    # What it cost
    "topic cost": ("What it cost", "コスト"),
    "cost": ("{tokens:,} tokens and {minutes} of training.", "学習に{tokens:,}トークン、{minutes}。"),
    "total cost": (
        "Together the {count} trials took {tokens:,} tokens and {minutes}.",
        "全{count}回の学習では{tokens:,}トークン、{minutes}。",
    ),
    "minutes": ("{minutes:,.1f} minutes", "{minutes:,.1f}分"),
    "moment": ("a few seconds", "数秒"),
    # The page
    "picture": ("The quiz on your documents", "文書のクイズの結果"),
    "explained": (
        "Each question hides a term of a passage and offers four. “Recalls the wording” shows the model the rest of "
        "the passage as it was written; “Answers questions” asks about the one sentence, in a way that no model "
        "trained on.",
        "各問は段落の語句を1つ隠した4択です。「文言の記憶」は段落を原文のまま見せ、「質問への回答」はその1文だけを、"
        "学習にない形式で尋ねます。",
    ),
    f"bars {TRAINED}": (
        "Bars are trained passages, with 95% intervals. Diamonds are passages that no model saw.",
        "棒は学習した段落（線は95%信頼区間）、ひし形は学習していない段落の正答率です。",
    ),
    f"bars {HELD_OUT}": (
        "Bars are passages that no model saw, with 95% intervals.",
        "棒は学習していない段落の正答率です（線は95%信頼区間）。",
    ),
    "m": ("m is the share of blanks in a model's training tasks.", "m は学習タスクに占める穴埋めの割合です。"),
    "guessing": ("guessing", "当て推量"),
    "in view": ("base with the passage in view", "段落を見せたベースモデル"),
    "replies": ("Answers in the model's own words", "自由に答えさせた例"),
    "replies note": (
        "Here there are no choices. The questions were picked without regard to the answers.",
        "選択肢なしで答えさせました。問題は、答えの正誤を見ずに選んでいます。",
    ),
    "question": ("question", "問題"),
    "truth": ("right answer", "正解"),
    "sheet": (
        "All the questions are in {sheet}, for staff to review. --benchmark reads that sheet.",
        "全問は {sheet} で確認できます。このシートは --benchmark で読み込めます。",
    ),
    "details": ("Details", "詳細（専門家向け、英語）"),
}


class Words:
    def __init__(self, language: str) -> None:
        self._japanese = language == "ja"

    def __call__(self, phrase: str, **values: object) -> str:
        return _PHRASES[phrase][self._japanese].format(**values)

    def sentence(self, phrase: str, **values: object) -> str:
        """For one that may begin with a model's name."""
        said = self(phrase, **values)
        return said[0].upper() + said[1:]

    def model(self, result: Result) -> str:
        options = dict(result.setting)
        kind = f"model {options.pop('arm', None) or options.pop('method', 'blanks')}"
        if kind not in _PHRASES:
            return result.label
        share = options.pop("text_share", 0)
        rest = self(",").join(filter(None, [label_of(options), self("with text", share=share) if share else ""]))
        return self("with options", model=self(kind), options=rest) if rest else self(kind)

    def language(self, code: str) -> str:
        return self(code) if code in ("ja", "en") else code

    def against(self, name: str, own: float, other: float, gap: Estimate, reading: str) -> str:
        """How a share of right answers compares with that of a reference."""
        said = self._points(gap, reading)
        said = said if name == "base" or reading == NO_DIFFERENCE else self("this model", gap=said)
        return self(f"against {name}", own=own, other=other, gap=said)

    def _points(self, gap: Estimate, reading: str) -> str:
        low, high = sorted(abs(100 * (each or 0)) for each in (gap.low, gap.high))
        kind = "maybe" if reading == NO_DIFFERENCE and abs(gap.value) >= _NOTICED else reading
        return self(f"points {kind}", size=abs(100 * gap.value), low=low, high=high)
