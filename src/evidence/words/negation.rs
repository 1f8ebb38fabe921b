//! Words that reverse a sentence, in English, German, Korean, Chinese and Japanese.

use crate::evidence::words::{is_hangul, is_unspaced, is_word_char, tokens};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Negation {
    /// Stands before what it denies, as in English and Chinese.
    Leading,
    /// May stand after it, as in German, Korean and Japanese.
    Trailing,
}

const ENGLISH: &str = "not no never none nor neither nothing nobody nowhere non cannot without \
    unless hardly dont doesnt didnt cant wont isnt arent wasnt shouldnt couldnt wouldnt mustnt";
const GERMAN: &str = "nicht nichts nie niemals niemand nirgends kein keine keinem keinen keiner \
    keines keinesfalls weder";
const KOREAN_WORDS: &str = "안 못 마 말 마라 말라 말고 말것 말자";
const KOREAN_STEMS: &str = "않 없 아니 아닌 아님 아닙 못하 못한 못했 못함 못해 못합 안되 안된 안됨 \
    안돼 안됩 안함 안하 안한 마세요 마십 마시오 말아 금지 불가";
const CHINESE: &str = "不没沒无無未非别別勿莫禁";
/// Words that hold one of those characters and deny nothing.
const CHINESE_INNOCENT: &str = "非常 未来 未來 不过 不同 不断 不仅 无论 特别 区别 级别 类别 识别 分别 \
    别名 别的 特別 区別 識別";
const JAPANESE: &str = "ない なかっ なく ません ずに";

/// `word` is in lower case. `before` and `onward` are the text on each side of its start,
/// since in Chinese and Japanese a word is a single character.
pub fn negation(word: &str, before: &str, onward: &str) -> Option<Negation> {
    let listed = |list: &str| list.split(' ').any(|entry| entry == word);
    let (leading, trailing) = if word.starts_with(is_unspaced) {
        let is_innocent = CHINESE_INNOCENT.split(' ').any(|pair| {
            onward.starts_with(pair)
                || pair
                    .strip_suffix(word)
                    .is_some_and(|first| before.ends_with(first))
        });
        let is_japanese = JAPANESE.split(' ').any(|ending| onward.starts_with(ending));
        (CHINESE.contains(word) && !is_innocent, is_japanese)
    } else if word.contains(is_hangul) {
        (
            false,
            listed(KOREAN_WORDS) || KOREAN_STEMS.split(' ').any(|stem| word.contains(stem)),
        )
    } else {
        let is_operator = onward.strip_prefix('!').is_some_and(|rest| {
            rest.starts_with(|c| c == '=' || c == '(' || (is_word_char(c) && c.is_ascii()))
        });
        (
            listed(ENGLISH) || word == "ohne" || word.ends_with("n't") || is_operator,
            listed(GERMAN),
        )
    };
    trailing
        .then_some(Negation::Trailing)
        .or(leading.then_some(Negation::Leading))
}

/// Whether any word of a text is a negation.
pub fn has_negation(text: &str) -> bool {
    let text = text
        .to_lowercase()
        .replace("n't", " not")
        .replace("n’t", " not");
    let mut characters = text.char_indices().filter(|&(_, c)| is_unspaced(c));
    let mut words = tokens(&text).filter(|word| !word.starts_with(is_unspaced));
    words.any(|word| negation(word, "", "").is_some())
        || characters.any(|(at, c)| {
            negation(&text[at..at + c.len_utf8()], &text[..at], &text[at..]).is_some()
        })
}
