"""A sentence as a plain statement, whether it was an order, a request, a courtesy or a fragment.

No noun changes, so an answer stays as it was written.
"""

import re

from datagen.questions import bans, contrasts
from datagen.questions.lexicon import VERB_END
from datagen.questions.predicates import Predicate, predicate_of
from datagen.questions.tokens import Token, tokens_of

_STEM_END = "[いきぎしちびみりえけげせてねべめれ]"
# Of one verb or two, as in 申し込み. No particle is inside it, so it never starts at the お of お名前をお書き.
_STEM = f"(?:[一-鿿]+[ぁ-ん]?{_STEM_END})??[一-鿿]+(?!を)[ぁ-ん]{{0,2}}?(?<={_STEM_END})"
_HONORIFIC = re.compile(
    f"(?:ご(?P<noun>[一-鿿]{{2}})|お(?P<act>電話|手続き?|約束|返事)|お(?!願い)(?P<stem>{_STEM}))"
    "(?:(?P<request>ください|下さい|願います|いただきます)|(?P<can>いただけ|頂け|になれ)(?=ま)|(?:いた|致)?し(?=[まて、])|申し上げ(?=ま))"
)
_EVERYDAY_STEMS = {"越し": "行き", "持ち": "持参し", "申し付け": "伝え", "求め": "買い"}
_TE = "(?<=[いっしんえけげせてねべめれきぎじちびみり見来出])([てで])"
_DICTIONARY_FORM = f"(?<={VERB_END})"
_IS = "(?:だ|です|である)"
_IS_FINE = "(?:[よい良]い(?:です)?|(?:かま|構)(?:わない|いません))"
# In order. A request becomes …てください, which a predicate is read without.
_REWRITES = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        ("(?:(?<=さい|です|ます|ょう)|(?<=だ))[ねよ]$", ""),
        ("でございま", "でありま"),
        ("ございま", "ありま"),
        ("承り(?=ま|、|てお)", "受け付け"),
        ("承(?:っ(?=て)|(る)$)", r"受け付け\1"),
        ("(?<=[0-9０-９].)ちょうど", ""),
        (
            "((?:[円料金代費額割%％]|パーセント)(?:を|ほど|程度)?(?:別途)?)(?:頂戴(?:いた)?し|申し受け)(?=ま)",
            r"\1請求し",
        ),
        ("(?<=[無有][料償])で$", ""),
        ("させていただ(?:く|きます|いて(?:い|おり)ます)$", "します"),
        ("(?<=[一-鿿])(?:いた|致)し(?=[まて])", "し"),
        ("(?<=[一-鿿]{2})願います$", "します"),
        ("お願い(?:申し上げ|いたし)", "お願いし"),
        ("(?:ので|から)、?(?:注意|了承)(?:します|してください)$", ""),
        ("となって(?:おります|います)$", "です"),
        (
            f"{_TE}(?:[ほ欲]しい(?:です)?|(?:もらい|いただき)たい|くれ|いただきます|もらえると助かります)$",
            r"\1ください",
        ),
        (f"{_TE}(?:お[くけ]|おくこと|おきま(?:す|しょう)|(?:おいて|みて|あげて)(?:ください)?)$", r"\1ください"),
        (f"{_TE}も?{_IS_FINE}(?=$|のは)", r"\1もよい"),
        (f"(?<=[^ぁ-ん])で{_IS_FINE}$", "である"),
        (f"については(?=[^は]*[^ぁ-ん]{_IS}$)", "は"),
        # MeCab reads 行って as 行く.
        ("((?:[^へに]|[で前後内時日と]に))行ってください$", r"\1行う"),
        ("(?:ましょう|なさい)$", "ます"),
        (f"すべ(?:し|き{_IS}?)$", "する"),
        (
            f"{_DICTIONARY_FORM}(?:べし|べき{_IS}?|よう(?:に(?:する|します|してください)?|お願いします)|と(?:よ|い)い(?:です)?)$",
            "",
        ),
        (
            f"{_DICTIONARY_FORM}(?:(?:のが)?(?:決まり|予定|見込み|ルール|だけ){_IS}|ことに(?:なって|して)(?:いる|います))$",
            "",
        ),
        (f"ては(?:だめ|駄目|ダメ){_IS}?$", "てはいけない"),
        ("(?<=[一-鿿]{2})せよ$", "する"),
        ("(販売|受付|募集|実施|開催|配布|貸し出|貸出)し?中(?:だ|です)?$", r"\1している"),
    )
]
_DEFINES = re.compile(
    "(?:と|の|目的|目標|役[割目]|特[徴長]|[条要]件|理由|原因|仕事|任務|コツ|利点|強み|ポイント)[はが](?!別)"
)
_NAMES_A_MISDEED = re.compile(f"{bans.MISDEED}(?:は|として|には)")
_ORDER = re.compile(f"{_DICTIONARY_FORM}こと$|(?<=[一-鿿])のこと$")
_BAN = re.compile(
    f"(?:(?<=ない)(?:こと|で(?:ください|下さい|ほしい)?|よう(?:に(?:する|します|してください)?|注意(?:する|します)?))|{_DICTIONARY_FORM}(?:な|べからず))$"
)
_FRAGMENT = re.compile("(?P<noun>[^ぁ-ん、]+(?:さん)?)(?P<particle>へ|まで|で)(?:どうぞ)?$")
_CONTACT = re.compile("(?:問い?合わ?せ|不明な?点|質問|相談|連絡)先?(?:など)?は|(?:内線|電話)(?:番号)?[0-9０-９]")
_TO_DICTIONARY_FORM = str.maketrans("えけげせてねべめれ", "うくぐすつぬぶむる")


def plain(sentence: str) -> str:
    """The sentence has no final stop."""
    text = _HONORIFIC.sub(_without_honorific, sentence)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return contrasts.with_every_verb(_statement(contrasts.without_rejected(text)))


def _statement(text: str) -> str:
    is_a_definition = _DEFINES.search(text)
    if (ban := _BAN.search(text)) and not is_a_definition:
        return _forbidden(text[: ban.start()]) or text
    if (order := _ORDER.search(text)) and not is_a_definition:
        if _NAMES_A_MISDEED.search(text):
            return text
        rest = text[: order.start()]
        if order[0] == "こと":
            return rest
        return f"{rest}する" if re.search("[をにへで][一-鿿]{2}$", rest) else text  # 手袋を着用のこと
    return _completed(text) or _without_mood(text)


def _without_honorific(match: re.Match[str]) -> str:
    """お預かりします becomes 預かります, and ご利用いただけます 利用できます."""
    if noun := match["noun"] or match["act"]:
        return noun + ("でき" if match["can"] else "します" if match["request"] else "し")
    stem = _EVERYDAY_STEMS.get(match["stem"], match["stem"])
    if match["can"]:
        verb = predicate_of(tokens_of(f"{stem}ます"))
        return f"{verb.plain}ことができ" if verb else match[0]
    if match.string.startswith("て", match.end()):  # お渡しして
        verb = predicate_of(tokens_of(f"{stem}ます"))
        past = verb._replace(is_past=True).plain if verb else ""
        return past[:-1] if past.endswith("た") else match[0]
    return stem + ("ます" if match["request"] else "")


def _last_verb(text: str) -> tuple[Token, Predicate] | None:
    tokens = tokens_of(text)
    at = len(tokens) - 1 - text.endswith("ない")
    verb = predicate_of(tokens[at:]) if at >= 0 else None
    return (tokens[at], verb) if verb and verb.verb else None


def _forbidden(text: str) -> str:
    """From 入らない or 入る, 入ってはいけない."""
    found = _last_verb(text)
    return text[: found[0].start] + found[1].forbidden.plain if found else ""


def _completed(text: str) -> str:
    """不明点は総務課まで says whom to contact. Any other fragment stays without a verb, which would be a guess."""
    match = _FRAGMENT.search(text)
    if not match:
        return ""
    is_a_limit = re.search("[0-9０-９].{0,3}$|[日時曜末前朝午]$", match["noun"]) and not re.search(
        "内線|電話", match["noun"]
    )
    if _CONTACT.search(text) and match["particle"] != "で" and not is_a_limit:
        return f"{text[: match.end('noun')]}へ連絡する"
    return text[: match.end("particle")]


def _without_mood(text: str) -> str:
    """押せ, 押そう and 押したい become 押す."""
    if not text.endswith((*"えけげせてねべめれろよ", "たい", *(f"{each}う" for each in "おこごそとぼもろよ"))):
        return text
    *others, last = tokens_of(f"{text}。")[:-1] or [Token("", 0, "")]  # the stop tells MeCab that it is no stem
    if last.conjugation == "助動詞-タイ" and others:
        last = others[-1]
    elif not last.form.startswith(("命令形", "意志推量形")):
        is_an_order = last.is_a("動詞") and last.text[-1] in "えけげせてねべめれ"
        is_godan = last.conjugation.startswith("五段") or not re.search("[エケゲセゼテデネヘベメレ]ル$", last.reading)
        return text[:-1] + text[-1].translate(_TO_DICTIONARY_FORM) if is_an_order and is_godan else text
    return text[: last.start] + last.base if last.is_a("動詞") and last.base not in ("", "ある", "なる") else text
