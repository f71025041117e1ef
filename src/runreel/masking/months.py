"""The words of a date in English, Russian and Kazakh, as patterns that ignore letter case."""

MONTHS = {  # by the first month of each language
    "January": "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:tember|t)?|(?:nov|dec)(?:ember)?|oct(?:ober)?",
    "января": "(?:январ|феврал|апрел|июн|июл|сентябр|октябр|ноябр|декабр)[яь]|марта?|ма[яй]|августа?"
    "|янв|февр?|апр|авг|сент?|окт|нояб?|дек",
    "қаңтар": "қаңтар|ақпан|наурыз|сәуір|мамыр|маусым|шілде|тамыз|қыркүйек|қазан|қараша|желтоқсан",
}
MONTH = "|".join(MONTHS.values())
SAID_DAY = (
    "(?:(?:двадцать|тридцать) )?(?:перв|втор|треть|четв[её]рт|пят|шест|седьм|восьм|девят|десят"
    "|[а-я]{2,9}дцат)(?:о?е|[ое]го)|(?:(?:twenty|thirty)[ -])?(?:first|second|third"
    "|(?:four|fif|six|seven|eigh|nin|ten|eleven|twelf|twentie|thirtie|[a-z]{3,5}teen)th)"
)
