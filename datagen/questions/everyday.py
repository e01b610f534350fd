"""A fact in everyday words that training never uses. Only held-back questions have them."""

import re
from collections.abc import Iterable

from datagen.questions.facts import Cue, Fact
from datagen.questions.predicates import plain_verb
from datagen.questions.tokens import tokens_of


def _table(entries: str) -> dict[str, str]:
    """Of entries such as 修理,修繕:直す."""
    pairs = (entry.split(":") for entry in entries.split())
    return {word: other for words, other in pairs for word in words.split(",")}


# Each takes the particles of the verbs that it stands for. None is among the `paraphrases.SYNONYMS`.
VERBS = _table(
    "行う,実施する:やる 済ませる,終える:完了させる 用いる,使用する,利用する,充てる:活用する "
    "知らせる,伝える,連絡する,通知する,報告する:お知らせする 申し出る:申告する 届ける:お届けする "
    "送る,送付する,郵送する:発送する 返す,返却する:お返しする 記す,記入する,記載する,記録する:書き込む "
    "添える,添付する:つける 作る,作成する:用意する 決める,決定する:取り決める 確認する,点検する:チェックする "
    "受け持つ,担当する:引き受ける 扱う:取り扱う 保管する,保存する:取っておく 学ぶ:教わる 設ける:用意する "
    "渡す,手渡す,交付する,配る,配布する:お渡しする 支払う:払う 贈る,授ける:授与する 与える:付与する "
    "入れ替える,交換する:取り替える 廃棄する,破棄する:捨てる 開催する:開く 開始する:始める 購入する:買う "
    "依頼する:頼む 申請する:申し込む 修正する,訂正する:直す 携帯する:持ち歩く 回収する:集める 受領する:受け取る "
    "置いてある,据えてある:設置してある 呼ばれる:言われる 要する:必要とする"
)
# What is done in a compound such as 座席変更, as a verb with the first word as its object.
_ACTIONS = _table(
    "変更:変える 廃棄,破棄,処分:捨てる 修理,修繕,修正,訂正:直す 購入:買う 発注,注文,依頼:頼む 照会,検索,調査:調べる "
    "撮影:撮る 作成:作る 返却:返す 提出:出す 送付,発送:送る 輸送,搬送,運搬:運ぶ 確認:確かめる 交換:取り替える "
    "紛失:なくす 持込:持ち込む 持出:持ち出す 貸出:貸し出す 申込:申し込む 受取,受領:受け取る 育成:育てる 回収:集める "
    "入力:入力する 登録:登録する 予約:予約する 申請:申請する 更新:更新する 発行:発行する 管理:管理する 保管:保管する "
    "点検:点検する 整備:整備する 清掃:掃除する 消毒:消毒する 校正:校正する 交渉:交渉する 精算:精算する 解約:解約する"
)
_NOUNS = _table(
    "手数料:料金 支給額:もらえる額 価格:値段 費用:お金 期限:期日 頻度,間隔:ペース 用途:使い道 "
    "上限,限度:リミット 主題:テーマ 仕組み:システム 書類:用紙 部署:部門 苦情:クレーム 休み,休暇:お休み "
    "申込先:申し込みの窓口 提出先:出し先 連絡先:連絡の相手 担当者:担当の方 控え:写し 蓄え:ストック "
    "自宅:家 座席:席 給与:給料 顧客:お客様 患者:患者さん 職員:スタッフ 薬剤,医薬品:お薬 氏名:名前 "
    "修繕:修理 修正:訂正 廃棄:処分 照会:問い合わせ 発注:注文 輸送:運搬 点検:チェック"
)
# It says how or when, as in 自動更新 and 電話予約, so it is no object.
_MANNER = re.compile(
    "自動|手動|定期|臨時|緊急|事前|一括|一時|最終|新規|個別|共同|電話|窓口|口頭|書面|郵便|電子|現地|日常|.*[外内次]|オンライン"
)
# What an action has, as in 利用権限. Other compounds may be terms of art, such as 信用金庫, and stay whole.
_OF_AN_ACTION = re.compile("期限|期間|時間|頻度|場所|権限|結果|記録|作業|業務|方法|手順|費用|回数|条件|上限")
_KANJI = "一-鿿々ァ-ヺーA-Za-zＡ-Ｚａ-ｚ0-9０-９"
_TERM = re.compile(f"「[^「」]*」|[{_KANJI}]+(?:[みえ](?![ぁ-ん])|[みえ](?=[はがをにの]))?")
_TAKES_A_VERB = re.compile("の(?=ため|とき|際|場合|前に)")
_ONE_WHO = re.compile("(?<=[るうくすつむぶただい])者")


class Everyday:
    """It uses no word that the passages have, since there it may mean another thing."""

    def __init__(self, texts: Iterable[str], facts: Iterable[Fact]) -> None:
        text, verbs = "\n".join(texts), {each.predicate.plain for each in facts if each.predicate}
        self._nouns = {word: other for word, other in _NOUNS.items() if other not in text}
        self._verbs = {word: other for word, other in VERBS.items() if other not in verbs}

    def reworded(self, fact: Fact, cue: Cue) -> tuple[Fact, Cue]:
        if fact.is_strict:
            return fact, cue
        parts = tuple(each._replace(text=self._phrase(each.text, each.particle)) for each in cue.parts)
        subject = cue.subject
        if subject and not cue.fallback:  # a title stays as it is written
            subject = subject._replace(name=self._phrase(subject.name))
        kinds = tuple(self._nouns.get(each, each) for each in fact.asking.kinds)
        first, *others = fact.asking.words
        # 何日おき would invite 7日おき, where the answer is 7日ごと.
        words = (first, *(each for each in others if not each.endswith(("ごと", "おき"))))
        words += ("どちら",) if first == "どこ" and fact.gap.case in ("に", "へ", "で") else ()
        fact = fact._replace(
            gap=fact.gap._replace(before=self._phrase(fact.gap.before), after=self._phrase(fact.gap.after)),
            asking=fact.asking._replace(words=words, kinds=kinds),
        )
        if fact.predicate and (verb := self._verbs.get(fact.predicate.plain)):
            fact = fact._replace(predicate=plain_verb(verb))
        return fact, cue._replace(parts=parts, subject=subject)

    def _phrase(self, text: str, particle: str = "") -> str:
        """備品廃棄のとき becomes 備品を捨てるとき, and 座席変更が becomes 席の変更が."""
        written, end = "", 0
        for term in _TERM.finditer(text):
            written, end = written + text[end : term.start()], term.end()
            owner, last = _halves(term[0])
            if (text[end:] + particle).startswith(("する", "し", "さ", "でき")):  # it is a verb's stem
                written += term[0]
            elif not owner or term[0] in self._nouns:
                written += self._nouns.get(term[0], term[0])
            elif last in _ACTIONS and _TAKES_A_VERB.match(text, end):
                written, end = f"{written}{self._nouns.get(owner, owner)}を{_ACTIONS[last]}", end + 1
            else:
                written += f"{self._nouns.get(owner, owner)}の{self._nouns.get(last, last)}"
        return _ONE_WHO.sub("人", written + text[end:])


def _halves(term: str) -> tuple[str, str]:
    """Of a compound of two words that の can part. The first is empty for any other term."""
    tokens = tokens_of(term)
    if len(tokens) != 2 or not all(each.is_a("名詞,普通名詞") and len(each.text) > 1 for each in tokens):
        return "", term
    first, last = tokens
    can_own = first.tag.endswith(("一般", "サ変可能")) and not _MANNER.fullmatch(first.text)
    can_part = last.text in _ACTIONS or ("サ変" in first.tag and _OF_AN_ACTION.fullmatch(last.text))
    return (first.text, last.text) if can_own and can_part else ("", term)
