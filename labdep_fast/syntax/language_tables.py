"""What `language.py` knows about each language."""

# Languages that are commonly written in more than one script, such as Serbian and Kazakh, are left out.
_LANGUAGES_BY_SCRIPT = {
    "Latin": "af ca cs cy da de en es et eu fi fr ga gl hr hu id is it lt lv mt nb nl nn no pl pt ro sk sl sv tr vi",
    "Cyrillic": "be bg mk ru uk",
    "Greek": "el",
    "Arabic": "ar fa ur",
    "Hebrew": "he",
    "Devanagari": "hi mr",
    "Tamil": "ta",
    "Thai": "th",
    "Han": "zh",
    "Han Kana": "ja",
    "Han Hangul": "ko",
}
SCRIPTS = {code: scripts.split() for scripts, codes in _LANGUAGES_BY_SCRIPT.items() for code in codes.split()}


def _language(name: str, words: str) -> tuple[str, frozenset[str]]:
    return name, frozenset(words.split())


# Without single letters, and without the words that are common inside names (de, la, el, los, van, von, der, di).
FUNCTION_WORDS = {
    "en": _language(
        "English",
        "the of and to in is that for it was on with he as at by this have from are be has not but they she his her "
        "you we an will were been would their which who had said there its or can what when if my our do about "
        "after",
    ),
    "de": _language(
        "German",
        "die das und ist nicht ein eine einen einem einer mit sich auf für dem den im zu zum zur auch es sie er wir "
        "ich dass wird werden wurde sind hat haben hatte war nach bei aus noch wie aber oder über nur wenn vor am "
        "um als sein seine kann sehr in an was",
    ),
    "fr": _language(
        "French",
        "les et est une un dans que qui pour pas sur au aux ce cette ces il elle ils nous vous je ne se sont ont "
        "été avec par plus mais ou son sa ses leur qu en être était fait comme très tout on",
    ),
    "es": _language(
        "Spanish",
        "que en una un por con para es se no su sus al lo como más pero ha han fue está están este esta son muy "
        "también entre cuando sobre ya hay sin desde porque todo ser era según había mi me",
    ),
    "it": _language(
        "Italian",
        "che il non per una un con sono gli nel nella alla al si ha hanno più anche come ma questo questa dei delle "
        "stato essere sul tra suo sua era ci lo se in molto quando perché",
    ),
    "pt": _language(
        "Portuguese",
        "que não em uma um para com os as por no na nos ao mais foi se como mas ele ela seu sua são está também "
        "pelo pela tem muito já ou quando ser isso você entre sobre",
    ),
    "nl": _language(
        "Dutch",
        "het een en dat is op te zijn voor met niet aan ook er maar om bij hij ze wordt worden naar heeft hebben "
        "uit dan nog deze dit wij ik zich geen werd die in als was of",
    ),
    "sv": _language(
        "Swedish",
        "och att det som är på för av med till har inte om ett han hon jag vi var sig från men kan ska när så efter "
        "också eller vid hade den en under",
    ),
    "pl": _language(
        "Polish",
        "się nie na że jest to jak ale po co tak przez od za dla czy są jego już tylko który która które oraz może "
        "być był była będzie ich przy także tym bardzo do",
    ),
    "cs": _language(
        "Czech",
        "se na je že to ve ale jako by za po pro jsou který která které jeho také už jsem byl byla bylo nebo podle "
        "když jak tak od při jen bude není aby však do",
    ),
    "ro": _language(
        "Romanian",
        "și şi în că cu pe nu să este care pentru din un mai se au fost sunt ce sau după dar ca lui al prin această "
        "acest despre când va fi",
    ),
    "fi": _language(
        "Finnish",
        "ja on ei että oli hän se ovat myös mutta kun ole niin kuin mukaan jo tai sen joka vain nyt olla ollut sitä "
        "hänen jos jälkeen kanssa tämä voi sekä vielä koska mitä",
    ),
    "tr": _language(
        "Turkish",
        "ve bir bu için ile olarak çok daha olan gibi en sonra kadar ama ise her ne değil olduğunu ancak tarafından "
        "ilk büyük göre önce veya yeni var ki arasında",
    ),
    "hu": _language(
        "Hungarian",
        "az és hogy nem egy is meg volt csak már még ez azt mint vagy ha el ki sem kell szerint után pedig amely "
        "akkor nagyon lesz között minden majd",
    ),
    "id": _language(
        "Indonesian",
        "yang dan ini itu dengan untuk dari tidak dalam akan pada juga ke karena ada mereka saya oleh sudah atau "
        "bisa adalah telah kami sebagai tersebut lebih saat",
    ),
}
