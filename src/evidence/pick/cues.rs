//! What kind of thing a sentence says, going by its wording alone.
//!
//! Most reasons have no "because": they are symptoms, constraints, measurements or judgements.
//! The lists cover English, German, Korean, Chinese and Japanese; in other languages the shape of
//! the commit decides alone.

use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};

/// Words that give a cause or a purpose outright.
const CAUSE: &str = r"because|b/c|since [a-z`']+ [a-z]+|so that|so (?:we|it|i|you|they|the|this|there|as|a|an|let's|just|use|do|don't|make|no|users?|callers?)|, so|in order (?:to|for)|otherwise|or else|, else|lest|due to|owing to|as a result|therefore|thus|hence|(?:that|this|which)(?:'s| is) why|the reason|reasons? (?:is|for|being)|rationale|motivation|caus(?:e|es|ed|ing)|leads? to|led to|leading to|result(?:s|ed|ing)? in|work(?:s|ing)?[- ]?around|avoid(?:s|ed|ing)?|prevent(?:s|ed|ing)?|(?:protects?|guards?|defends?) (?:\w+ )?(?:against|from)|without (?:this|it|that|which)|(?:needed|necessary|required|important|useful|helpful|essential) (?:for|to|by|when|so|on|in|if|as)|(?:this|that|which|it) (?:\w+ )?(?:allows|lets|helps|ensures|means|enables|saves|keeps|gives|guarantees|reduces|improves|speeds|permits|fixes|solves|eliminates|matches|mirrors)|(?:this|that) way|mak(?:es?|ing) (?:\w+ ){1,4}(?:easier|harder|possible|impossible|faster|slower|simpler|safer|clearer|cheaper)|to (?:not|ensure|make sure|be sure|be safe|be able|allow|let|keep|reduce|save|speed|improve|minimi[sz]e|match|mimic|preserve|protect|help|silence|satisfy|appease|guarantee|comply|accommodate|account for|cope|tolerate|stay|give|maintain)|for (?:\w+ )?(?:compatibility|compat|performance|efficiency|safety|security|consistency|simplicity|speed|portability|reasons)|(?:, |^)as (?:it|they|we|this|that|the|there|some|these|those)|as (?:it|they|this|there|we) (?:is|are|was|were|can|may|might|will|would|does|do|has|have|don't|doesn't)|in case|weil|damit|denn|sonst|andernfalls|deshalb|daher|darum|deswegen|wegen|aufgrund|sodass|so dass|um .{1,60} zu \w+|da (?:der|die|das|es|wir|sie|ein\w*|sonst)|verhinder\w+|vermeid\w+|führte? zu";
const CAUSE_UNSPACED: &str = "때문|므로|위해|위하|위한|려고|려면|도록|[아어여해돼라져서워와가나려겨]서[ ,]|니까|탓에|인해|방지|않으면|그래서|따라서|이유|막기|因为|因為|由于|由於|为了|為了|以免|以便|避免|防止|否则|否則|导致|導致|所以|因此|原因|ため|ので|防ぐ|避け|ないと";

/// Something that went wrong, or would.
const SYMPTOM: &str = r"crash\w*|hangs?|hung|hanging|dead-?lock\w*|races?|racy|leak\w*|(?:over|under)flow\w*|corrupt\w*|segfault\w*|segv|panic(?:s|ked|king)|vulnerab\w+|attack\w*|malicious\w*|exploit\w*|abuse|denial of service|dos|cve-\d+|insecure|unsafe|infinite\w*|forever|never-ending|endless\w*|stuck|thrash\w*|starv\w+|flak\w+|spurious\w*|regress\w+|broke|broken|breaks|breaking|breakage|buggy|bug in|wrong(?:ly)?|incorrect(?:ly)?|erroneous\w*|mistaken\w*|accidental\w*|inadvertent\w*|unexpected\w*|confus\w+|mislead\w+|surpris\w+|slow\w*|faster|speeds? ?up|quadratic|expensive|costly|overhead|wast\w+|needless\w*|unnecessar\w+|redundant|too (?:\w+)|undefined behaviou?r|use[- ]after[- ]free|out[- ]of[- ](?:memory|bounds)|false (?:positive|negative)s?|problem\w*|trouble|complain\w*|chok\w+|loses|lost|losing|(?:would|will|could|can|may|might|to) (?:\w+ )?(?:fail|break|throw|raise|block|lose|panic)|fail(?:ed|ing) (?:on|with|when|because)|fails (?:on|with|when)|(?:does|do|did|would|will|wo|ca|could)(?: not|n't|nnot) (?:\w+ly )?(?:work|support|handle|like|expect|allow|accept|compile|build|understand|provide|exist|cope|guarantee)|not (?:supported|available|portable|safe|thread-safe|reliable|possible)|unavailable|unusable|unreliable|impossible|incompatib\w+|absturz|abstürz\w+|stürzt\w*|hängt|fehlschl\w+|schlägt|schlug|langsam\w*|schneller|zu (?:groß|klein|lang|kurz|viel\w*|wenig\w*|hoch|niedrig)|verloren|kaputt";
const SYMPTOM_UNSPACED: &str = "실패|느려|느리|너무|끊|멈추|멈춰|멈춤|누수|유실|깨지|깨져|초과|장애|충돌|중복|부족|崩溃|崩潰|失败|失敗|泄漏|泄露|死锁|太[慢大小多少长短快]|丢失|溢出|无法|無法|クラッシュ|遅い|すぎ";

/// Something outside the code that it has to fit, or a weighing of choices.
const CONSTRAINT: &str = r"rfc ?\d*|spec|specification|the standard (?:says|requires|allows)|posix|according to|as per|mandat\w+|requires|expects|insists|rejects|refuses|relies on|rely on|only (?:supports?|accepts?|allows?|works?|available)|same (?:\w+ )?(?:as|that)|mimics?|consistent with|in line with|compatib\w+|used by|not (?:allowed|permitted|valid|legal)|(?:some|many|most|certain|older|old|newer|buggy) (?:\w+ )?(?:servers?|clients?|browsers?|compilers?|platforms?|systems?|versions?|implementations?|users?|people|proxies|devices?|environments?|libraries|tools)|deprecated in|no (?:need|point|reason|harm)|(?:do|does)(?: not|n't) (?:need|want|have to|care|make sense)|(?:we|i) (?:\w+ )?(?:want|need|must|cannot|can't|prefer)|makes? (?:more |no )?sense|better|worse|safer|simpler|cheaper|easier|enough|sufficient|arbitrar\w+|reasonabl\w+|sensible|compromise|trade-?off|balance|chosen|worth|harmless|restrictive|convenient|intentional\w*|deliberate\w*|on purpose|in practice|turns? out|turned out|apparently|benchmarks?|measure(?:d|ments?)|experiment\w*|research|empirical\w*|\d+(?:\.\d+)? ?(?:%|x|times) |laut|verlangt|erfordert|erwartet|reicht|genug|besser";
const CONSTRAINT_UNSPACED: &str =
    "요구|규정|규격|충분|호환|측정|정책|要求|规范|規範|兼容|足够|仕様";

/// Hints that a sentence argues rather than describes.
const ARGUMENT: &str = r"previously|used to|before this|currently|originally|would|could|might|may|can|cannot|can't|must|should|but|however|although|though|unfortunately|even (?:if|when|though)|instead of|rather than|already|never|always|no longer|not|\w+n't|ensures?|make sure|allows?|needs?|fail\w*|bugs?|issues?|warnings?|errors?|bisher|vorher|aber|nicht|muss|müssen";

/// Talk of how big something is, which a reason for a number needs.
const MAGNITUDE: &str = r"(?:more|less|fewer) than \d+|exceeds?|arbitrarily|(?:is|somewhat|fairly|rather|bit) arbitrary|arbitrary (?:value|number|limit|choice|size|but)|benchmark\w*|measure\w*|experiment\w*|empirical\w*|reasonabl\w+|sane|typical\w*|enough|sufficient|plenty|generous|conservative|compromise|trade-?off|balance|chosen|picked (?:because|at random|by)|same (?:\w+ )?as|matche?s?|used (?:by|in)|rfc ?\d*|spec|possible|guess\w*|\d\w* (?:\w+ ){1,3}too \w+|(?:was|were|proved|seems?) too \w+|(?:small|large|bigg?|short|long|low|high)(?:er|est)|(?:relatively|fairly|very|rather|quite|so|reasonably) (?:small|large|big|short|long|low|high)|twice|double|half|power of (?:two|2)|prime|multiple of|this (?:value|number|size|figure)|increas\w+|decreas\w+|bump\w*|genug|reicht|zu (?:groß|klein|lang|kurz|hoch|niedrig)";
const MAGNITUDE_UNSPACED: &str =
    "충분|너무|넉넉|늘[리려린림]|줄[이여인임]|足够|太[大小多少长短]|十分";

/// How a sentence opens when it reports an edit.
const EDIT: &str = r"^(?:[\w./()-]+: )*(?:(?:also|now|and|then|so|instead|additionally|finally|while at it|while here),? )*(?:(?:this|the) (?:\w+ )?(?:commit|patch|change|pr|series|pull request|cl) (?:also |just |simply )?\w+|(?:(?:this|it|we|i|i've|let's) )?(?:also |now |just )?(?:add|remov|us|fix|updat|renam|mov|refactor|bump|sett?|made|chang|implement|introduc|replac|convert|switch|dropp?|delet|clean|support|enabl|disabl|extract|splitt?|merg|revert|improv|simplif|document|rewrit|rewrot|teach|allow|handl|pass|creat|tweak|adjust|increas|decreas|rais|lower|reduc|upgrad|migrat|port|expos|provid|defin|includ|return|check|call|import|initial|appl|address|tid|reword|reformat|format|correct)(?:e|es|ed|s|ing|y|ies|ied)?\b)|^make |\b(?:is|are|will|can) now\b|\b(?:is set to|defaults to|default is)\b|\b(?:was|were|been) (?:added|removed|renamed|moved|changed|updated)\b|^\w+(?: \w+){0,4} now \w+s\b|(?:hinzugefügt|entfernt|geändert|erhöht|gesetzt|aktualisiert|umbenannt|verschoben)\W*$|(?:추가|수정|변경|삭제|제거|정리|적용|설정|이동|조정|올림|늘림|줄임|올렸다|늘렸다|줄였다|바꿨다|바꿈)(?:함|했다|한다|했습니다|합니다|했음)?\W*$|^(?:添加|新增|修改|删除|更新|调整|重构|将|把|增加)";

/// An edit that is told by the fault that it repairs, or the promise that it keeps.
const REPAIRS: &str = r"^(?:[\w./()-]+: )*(?:fix(?:e[sd])?|allows?|handles?|supports?|don't|do not|stop) (?:\S+ ){1,6}(?:with|when|whenever|if|on|under|after|from|while|without) \S+|^(?:[\w./()-]+: )*fix(?:e[sd])? (?:\S+ ){1,2}(?:not |\w+ing )\S+|^(?:\[[^\]]*\] |[\w./()-]+: )*(?:fix(?:e[sd]|ing)?|ensur(?:e[sd]?|ing)|make sure|resolve[sd]?) (?:\S+ ){2,}\S";

/// Subjects of commits that rearrange code, and so argue for the arrangement and not for the code.
const REARRANGES: &str = r"\b(?:refactor\w*|renam\w+|mov(?:e[sd]?|ing)|extract\w*|factor(?:ed)? out|clean ?-?ups?|clean(?:ed|s)? \w+ up|simplif\w+|convert\w*|reorgani\w+|restructur\w+|split\w*|de-?dup\w*|duplication|unify|consolidat\w+|inline[sd]?|tidy|modernize|migrat\w+|reformat\w*|lint\w*|style|typos?|helpers?)\b|리팩|정리|重构";

/// Sentences about the paperwork of a change.
const PAPERWORK: &str = r"^(?:[\w./()-]+: )?(?:see(?: also)?\b|refs?\b|cf\b|(?:fix(?:es|ed)?|clos(?:es?|ed)|resolv(?:es?|ed)|part of|related to|addresses)\W+(?:issue |bug )?(?:#|gh-|http|\d|[\w/-]+#)\S*\W*$|follow-?up|back-?port|conflicts:|thanks|reported|spotted|pointed out|suggested by|patch by|cherry|this reverts commit|merge (?:branch|pull|remote|tag|commit)|revert .|copyright|licensed|spdx|todo\b|fixme\b|(?:also )?(?:add|updat|adjust|fix|includ)\w* (?:\w+ ){0,3}(?:tests?|docs?|documentation|changelog)\b|(?:the |a |new )*tests? (?:\w+ )?(?:is |are |was |were )?(?:added|verif|cover|pass|check)|no (?:functional|behaviou?r\w*) change)|warranties|under the license|copyright holders|nolint|noqa|eslint-|pylint:|istanbul ignore|rubocop:";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cue {
    Cause,
    Symptom,
    Constraint,
    Argument,
    Magnitude,
    Repairs,
    Rearranges,
    Edit,
    Paperwork,
}

static PATTERNS: LazyLock<[(Cue, &str, Regex); 9]> = LazyLock::new(|| {
    // ASCII classes compile and run many times faster, and the text is lower-cased beforehand.
    let compile = |pattern: &str| {
        let pattern = pattern
            .replace(r"[\w", "[0-9a-z_")
            .replace(r"\w", "[0-9a-z_äöüß]")
            .replace(r"\W", "[^0-9a-z_]")
            .replace(r"\d", "[0-9]")
            .replace(r"\b", r"(?-u:\b)");
        RegexBuilder::new(&pattern)
            .build()
            .expect("the patterns are fixed")
    };
    let words = |spaced: &str, unspaced: &str| compile(&format!(r"\b(?:{spaced})\b|{unspaced}"));
    [
        (Cue::Cause, "cause", words(CAUSE, CAUSE_UNSPACED)),
        (Cue::Symptom, "symptom", words(SYMPTOM, SYMPTOM_UNSPACED)),
        (
            Cue::Constraint,
            "constraint",
            words(CONSTRAINT, CONSTRAINT_UNSPACED),
        ),
        (
            Cue::Argument,
            "argument",
            words(ARGUMENT, "하지만|않|但是|不能"),
        ),
        (
            Cue::Magnitude,
            "magnitude",
            words(MAGNITUDE, MAGNITUDE_UNSPACED),
        ),
        (Cue::Repairs, "repairs", compile(REPAIRS)),
        (Cue::Rearranges, "rearranges", compile(REARRANGES)),
        (Cue::Edit, "reports_an_edit", compile(EDIT)),
        (Cue::Paperwork, "paperwork", compile(PAPERWORK)),
    ]
});

/// Compiles the patterns on another thread, while the caller waits for git.
pub fn prepare() {
    rayon::spawn(|| drop(cues("")));
}

/// The cues in a text, each with its name as a signal.
pub fn cues(text: &str) -> Vec<(Cue, &'static str)> {
    matching(text, |_| true).collect()
}

pub fn has_any(text: &str, wanted: &[Cue]) -> bool {
    matching(text, |cue| wanted.contains(cue)).next().is_some()
}

fn matching(
    text: &str,
    is_wanted: impl Fn(&Cue) -> bool,
) -> impl Iterator<Item = (Cue, &'static str)> {
    let text = text.to_lowercase().replace('’', "'");
    let found = PATTERNS.iter().filter(move |(cue, _, pattern)| {
        let words = text.trim_start_matches(|first: char| !first.is_alphanumeric());
        is_wanted(cue) && pattern.is_match(words)
    });
    found.map(|(cue, name, _)| (*cue, *name))
}

/// Whether the wording alone gives a cause, a trouble or its repair.
pub fn sounds_like_a_reason(text: &str) -> bool {
    has_any(text, &[Cue::Cause, Cue::Symptom, Cue::Repairs]) && !has_any(text, &[Cue::Paperwork])
}
