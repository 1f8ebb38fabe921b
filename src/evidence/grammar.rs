//! Which words of a question say what it is about.
//!
//! No list can hold every verb that people ask with, so a word's place decides: in "why did I
//! ditch postgres?", what follows "I" is a verb, and only "postgres" has to be in the record.

use regex::{Captures, regex};

use super::words::{is_cjk, is_hangul, is_stop_word, number_value, terms, tokens};

/// Closed classes that the tokeniser's stop words lack.
const SMALL_WORDS: &str = "s t up out off away around back down over along ever never still yet \
    already really actually exactly even else many much few anything something everything nothing \
    anybody anyone somebody someone everyone whats wtf please yes ok okay thanks last latest \
    first final recent recently lately originally finally eventually instead like every without \
    ago behind beyond within across against among between inside outside towards under rather";
const DETERMINERS: &str = "the a an my our your its their any some every no";
const PRONOUNS: &str = "i we you they he she who anybody anyone somebody someone";
const AUXILIARIES: &str = "do does did is are was were has have had can could will would should";
const PARTICIPLES: &str = "left built written made done gone run kept known taken";
/// Verbs and nouns with which anything can be asked. After "the", such a verb is a name.
const FILLER_VERBS: &str = "remember recall remind forget forgot tell explain describe show shown \
    list know known think mention say said give gave work handle implement write wrote written \
    happen use make made get got gotten look find put done deal go went come came take took \
    change touch live exist need support try want start begin began leave mean become became \
    decide keep kept see switch move migrate port rewrite rewrote convert bring brought set stop \
    rewritten rely";
const FILLER_NOUNS: &str = "ghost project repo repository app application program tool crate codebase \
    code logic thing stuff way part kind sort file support feature problem issue trouble deal \
    story time folder directory integration functionality good wrong far possible old new whole \
    development bug one-liner number_of";
/// After "this", these mean the project.
const KINDS_OF_PROJECT: &str = "library lib package gem module plugin extension script site \
    website bot game service framework utility cli";
/// Before another word, these name nothing.
const VAGUE_ADJECTIVES: &str = "main major biggest original current actual basic general primary \
    real exact external third-party half";
/// The last word of "redis backend" only says what kind of thing the first is.
const KINDS_OF_PART: &str = "backend command subcommand option flag mode page screen view form \
    button system module script version function method class component plugin library package \
    setting api example demo layer engine handler";
const ADDING: &str = "add introduce create appear land arrive adopt";
const REMOVING: &str = "remove drop delete deprecate abandon replace kill revert disappear vanish \
    gone rid away give_up gave_up take_out took_out taken_out stop_using no_longer";
const KOREAN_FILLER: &str =
    "어떻 어땠 뭐 무엇 무슨 어디 언제 누가 했 동작 작동 로직 기억 알려 설명 대해 있 너는 코드";
const CHINESE_FILLER: &str =
    "为什么 怎么样 怎么 如何 什么 哪里 逻辑 工作 实现 记得 的 是 吗 呢 你 我";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WordRole {
    /// Grammar, or a word that any question could hold.
    Filler,
    Noun,
    Verb,
    /// It says that something came, or that it went.
    Adding,
    Removing,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AskedWord {
    /// As typed, so that `retryDelay` and `--on-error` stay whole.
    pub text: String,
    pub lower: String,
    pub role: WordRole,
    /// It was in quotes, so it is a name whatever it looks like.
    is_quoted: bool,
}

impl AskedWord {
    pub fn is(&self, list: &str) -> bool {
        !self.is_quoted && list.split(' ').any(|entry| entry == self.lower)
    }

    fn is_small(&self) -> bool {
        !self.is_quoted && (is_stop_word(&self.lower) || self.is(SMALL_WORDS))
    }
}

/// How many words at the start of `words` are an entry of `list`, in any of its forms. An entry of
/// several words is written `give_up`.
pub fn listed_at(list: &str, words: &[AskedWord]) -> usize {
    let stems = Vec::from_iter(words.iter().take(4).map(|word| terms(&word.lower)));
    let is_same = |(at, part): (usize, &str)| {
        words.get(at).is_some_and(|word| {
            let is_inflected = word.lower.get(..2) == part.get(..2)
                && word.lower.len() <= part.len() + 4
                && !stems[at].is_empty();
            !word.is_quoted && (word.lower == part || (is_inflected && stems[at] == terms(part)))
        })
    };
    let entries = list.split_whitespace().map(|entry| entry.split('_'));
    let matching = entries.filter(|parts| parts.clone().enumerate().all(is_same));
    matching.map(Iterator::count).max().unwrap_or(0)
}

/// The words of a question, each with its role. `own_name` is the project's, and says nothing.
pub fn parse(question: &str, own_name: &str) -> Vec<AskedWord> {
    let mut words = split(question);
    for at in 1..words.len() {
        if words[at - 1].is("this") && words[at].is(KINDS_OF_PROJECT) {
            words[at].lower = "project".to_owned();
        }
    }
    let verbs = verb_places(&words);
    // Bare keywords are all names.
    let is_sentence = words.iter().any(AskedWord::is_small);
    for at in 0..words.len() {
        let (word, rest) = (&words[at], &words[at..]);
        let is_named = stands_as_a_name(&words, at);
        let may_be_verb = is_sentence && (!is_named || verbs.contains(&at));
        // The "5" of "the last 5 commits", and "locally", but not "assembly".
        let is_count =
            at > 0 && words[at - 1].is("last first") && number_value(&word.lower).is_some();
        let is_manner = !is_named && regex!("[a-z]{2}(?:al|e|t|k)ly$").is_match(&word.lower);
        let is_vague = word.is(VAGUE_ADJECTIVES) && rest.get(1).is_some_and(|it| !it.is_small());
        let is_korean_filler = word.lower.starts_with(is_hangul)
            && (KOREAN_FILLER.split(' ')).any(|filler| word.lower.starts_with(filler));
        words[at].role = match () {
            _ if may_be_verb && listed_at(REMOVING, rest) > 0 => WordRole::Removing,
            _ if may_be_verb && listed_at(ADDING, rest) > 0 => WordRole::Adding,
            _ if word.is_small() || is_korean_filler || terms(&word.text).is_empty() => {
                WordRole::Filler
            }
            _ if is_count || (is_sentence && (is_manner || is_vague)) => WordRole::Filler,
            _ if is_sentence && word.is(&own_name.to_lowercase()) => WordRole::Filler,
            _ if is_sentence && listed_at(FILLER_NOUNS, rest) > 0 => WordRole::Filler,
            _ if may_be_verb && listed_at(FILLER_VERBS, rest) > 0 => WordRole::Filler,
            _ if verbs.contains(&at) => WordRole::Verb,
            _ => WordRole::Noun,
        };
    }
    words
}

/// As in "the list", "what port does it use?" and "why did I move to make?".
fn stands_as_a_name(words: &[AskedWord], at: usize) -> bool {
    let is = |at: usize, list| words.get(at).is_some_and(|word| word.is(list));
    let (before, word) = (at.wrapping_sub(1), &words[at].lower);
    let is_a_goal = is(before, "to") && is(at.wrapping_sub(2), "it switch move migrate");
    let is_an_object = is(before, "in into from with") || (is_a_goal && at + 1 == words.len());
    !word.ends_with("ed")
        && (is(before, DETERMINERS)
            || is(before, "does about new old")
            || (is(before, "what which") && is(at + 1, AUXILIARIES))
            || (is_an_object && !word.ends_with("ing")))
}

/// Whether a noun, such as "backend", names nothing by itself.
pub fn is_a_kind_of_part(noun: &str) -> bool {
    listed_at(KINDS_OF_PART, &split(noun)) > 0
}

/// Some verbs, and those that a commit's subject may have instead.
pub fn with_synonyms(verbs: &[String]) -> String {
    let (verbs, alike) = (
        verbs.join(" "),
        ["upgrade update bump", "fix repair resolve solve"],
    );
    let words = split(&verbs);
    let is_asked = |list: &&str| (0..words.len()).any(|at| listed_at(list, &words[at..]) > 0);
    Vec::from_iter(alike.into_iter().filter(is_asked).chain([verbs.as_str()])).join(" ")
}

/// A pattern for the other ways to write a word: "postgresql", "color", "auth".
pub fn other_spellings(word: &str) -> Option<String> {
    const SHORT_AND_LONG: &str = "auth:authentication config:configuration docs:documentation \
        db:database env:environment js:javascript k8s:kubernetes pg:postgres postgres:postgresql";
    let word = word.to_lowercase();
    let is_plain = regex!("^[a-z][a-z0-9]{1,15}$").is_match(&word);
    let pairs = SHORT_AND_LONG
        .split(' ')
        .filter_map(|it| it.split_once(':'));
    let others = pairs.flat_map(|(short, long)| [(short, long), (long, short)]);
    let mut forms = Vec::from_iter(others.filter(|it| it.0 == word).map(|it| it.1.to_owned()));
    if word.len() >= 5 {
        // A longer ending makes another word: "redis" is not "redistribute".
        let either = regex!("(?:ou?r|en[cs]e|i[sz])").replace_all(&word, |it: &Captures| match &it
            [0][..1]
        {
            "o" => "ou?r",
            "e" => "en[cs]e",
            _ => "i[sz]",
        });
        forms.push(format!("{either}[a-z]{{0,3}}"));
    }
    (is_plain && !forms.is_empty()).then(|| format!(r"(?i-u)\b(?:{})\b", forms.join("|")))
}

fn split(question: &str) -> Vec<AskedWord> {
    let plain = question.replace('’', "'").replace(['“', '”', '`'], "\"");
    let plain = (CHINESE_FILLER.split(' ')).fold(plain, |rest, filler| rest.replace(filler, " "));
    let mut words = Vec::new();
    for (part, text) in plain.split('"').enumerate() {
        let text = text.replace("n't", " not").replace('\'', " ");
        for piece in text.split_whitespace() {
            let piece = piece.trim_matches(|c: char| !c.is_alphanumeric());
            let pieces = match piece.contains(is_cjk) || piece.contains([',', '?']) {
                true => tokens(piece).collect(),
                false => Vec::from_iter(tokens(piece).next().map(|_| piece)),
            };
            words.extend(pieces.into_iter().map(|piece| AskedWord {
                text: piece.to_owned(),
                lower: piece.to_lowercase(),
                role: WordRole::Filler,
                is_quoted: part % 2 == 1 && plain.matches('"').count() % 2 == 0,
            }));
        }
    }
    words
}

/// A verb follows its pronoun ("did I ever fix"), or else ends its subject ("did the login break").
fn verb_places(words: &[AskedWord]) -> Vec<usize> {
    let mut places = Vec::new();
    let past = |from: usize, skips: &dyn Fn(&AskedWord) -> bool| {
        from + words[from..].iter().take_while(|word| skips(word)).count()
    };
    let is_adverb = |word: &AskedWord| {
        word.is("not ever never still even just also last first ve d") || word.lower.ends_with("ly")
    };
    for (at, word) in words.iter().enumerate() {
        let next = past(at + 1, &is_adverb);
        let is_inverted = word.is(AUXILIARIES) && at <= 2;
        let has_pronoun = is_inverted && words.get(next).is_some_and(|it| it.is("it"));
        let is_active = word.is("do does did can could will would should");
        if word.is(PRONOUNS) || (word.is("to") && at > 0 && words[at - 1].is("how")) {
            places.push(next);
        } else if has_pronoun && is_active {
            places.push(past(next + 1, &is_adverb));
        } else if is_inverted {
            let start = past(next, &|it| it.is(DETERMINERS) || it.is("there this that"));
            let end = past(start, &|it| !it.is_small());
            let is_participle = |it: &AskedWord| it.lower.ends_with("ed") || it.is(PARTICIPLES);
            let follows_this = start > next && words[start - 1].is("this that");
            if (end > start + 1 || (end > start && follows_this))
                && (is_active || is_participle(&words[end - 1]))
            {
                places.push(end - 1);
            }
        }
    }
    places.retain(|&at| words.get(at).is_some_and(|word| !word.is_quoted));
    places
}

/// Whether some words, such as a commit's subject, tell of something being taken away.
pub fn tells_of_removal(text: &str) -> bool {
    let words = split(text);
    (0..words.len()).any(|at| listed_at(REMOVING, &words[at..]) > 0)
}

/// The words of a question that are worth searching for.
pub fn topic_of(question: &str) -> String {
    let is_telling = |word: &AskedWord| match word.role {
        WordRole::Noun | WordRole::Verb => true,
        WordRole::Removing => !word.is_small(),
        WordRole::Filler | WordRole::Adding => false,
    };
    let words = parse(question, "").into_iter().filter(is_telling);
    Vec::from_iter(words.map(|word| word.text)).join(" ")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn a_words_place_tells_a_verb_from_a_name() {
        for (question, nouns, verbs) in [
            ("why did I jettison postgres?", "postgres", "jettison"),
            ("when did the login page explode?", "login page", "explode"),
            ("why doesn’t it compile", "", "compile"),
            ("how is a stash applied?", "stash", "applied"),
            ("how does the delete button work?", "delete button", ""),
            ("what's `use` for in courier?", "use", ""),
            ("when was --on-error added?", "on-error", ""),
            ("what port does this library use?", "port", ""),
            ("who were the main contributors?", "contributors", ""),
            ("why did I move to make?", "make", ""),
            ("delete list", "delete list", ""),
            ("재시도 로직은 어떻게 동작했어?", "재시도", ""),
        ] {
            let words = parse(question, "Courier");
            let those = |role| {
                let words = words.iter().filter(|word| word.role == role);
                Vec::from_iter(words.map(|word| word.text.as_str())).join(" ")
            };
            let found = (those(WordRole::Noun), those(WordRole::Verb));
            assert_eq!(found, (nouns.into(), verbs.into()), "{question}");
        }
    }

    proptest! {
        #![proptest_config(seeded(128))]

        #[test]
        fn any_text_is_read(text in "(did |it |the |i |how to |this |not |\"|n't|\\PC){0,12}") {
            prop_assert!(parse(&text, "it").iter().all(|word| !word.text.is_empty()));
        }
    }
}
