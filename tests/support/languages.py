"""In each language, sentences as (reference, a close translation, an unrelated one)."""

SENTENCES = {
    "zh": [
        (
            "昨天下午，他的妹妹在北京买了一辆红色的汽车。",
            "昨天下午，他的妹妹在北京买了一辆红色的车。",
            "大雨导致三条公路关闭。",
        ),
        (
            "政府计划明年在这个城市建设一所新医院。",
            "政府打算明年在这个城市建设一所新医院。",
            "我喜欢喝茶，也喜欢听音乐。",
        ),
    ],
    "ja": [
        (
            "昨日の午後、彼の妹は東京で赤い車を買いました。",
            "昨日の午後、彼の妹は東京で赤い車を買った。",
            "大雨で道路が閉鎖された。",
        ),
        (
            "政府は来年この町に新しい病院を建てる予定です。",
            "政府は来年この町に新しい病院を建てる計画です。",
            "お茶が好きだ。",
        ),
    ],
    "ru": [
        (
            "Вчера его сестра купила в Москве красную машину.",
            "Вчера его сестра купила красную машину в Москве.",
            "Дождь закрыл дороги.",
        ),
        (
            "Правительство планирует построить в городе новую больницу.",
            "Правительство собирается построить в городе новую больницу.",
            "Я люблю чай и музыку.",
        ),
    ],
    "cs": [
        (
            "Včera si jeho sestra koupila v Praze červené auto.",
            "Včera si jeho sestra v Praze koupila červené auto.",
            "Déšť uzavřel silnice.",
        ),
        (
            "Vláda plánuje postavit ve městě novou nemocnici.",
            "Vláda hodlá postavit ve městě novou nemocnici.",
            "Mám rád čaj a hudbu.",
        ),
    ],
}
REFERENCES, CLOSE, UNRELATED = map(list, zip(*(row for rows in SENTENCES.values() for row in rows), strict=True))
