//! Keeps repository text from forging a turn. Inside a message, `<|im_end|>` and its like become
//! the model's real control tokens, so a zero-width space is put after their first character.

const BREAK: char = '\u{200b}';
const LONGEST_TOKEN: usize = 48;

/// Control tokens with neither a bar nor an underscore to give them away.
#[rustfmt::skip]
const PLAIN_TOKENS: &[&str] = &[
    "bos", "eos", "eop", "filename", "gMASK", "image", "IMG", "INST", "mask", "pad", "reponame", "s",
    "sop", "SYS", "think", "THINK", "unk",
];

pub fn defuse(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        safe.push(c);
        if matches!(c, '<' | '[') && opens_token(c, &text[at + 1..]) {
            safe.push(BREAK);
        }
    }
    safe
}

/// Undoes [`defuse`] in a reply, so that a quote matches its source.
pub fn restore(text: &str) -> String {
    text.replace(BREAK, "")
}

fn opens_token(opening: char, rest: &str) -> bool {
    let closing = if opening == '<' { '>' } else { ']' };
    let window = &rest[..rest.floor_char_boundary(LONGEST_TOKEN)];
    if opening == '<' && window.starts_with(['|', '｜']) {
        return true;
    }
    let Some((inside, _)) = window.split_once(closing) else {
        return false;
    };
    let name = inside.strip_prefix('/').unwrap_or(inside);
    let is_word = !name.contains(|c: char| c.is_whitespace() || "<[".contains(c));
    let is_marked = match opening {
        '<' => {
            name.contains(['|', '_', ':']) && !name.contains(['.', '/'])
                || name.starts_with("unused")
        }
        // Ollama itself reads `[img-0]` as the place of an image.
        _ => name.contains('_') && !name.contains(char::is_lowercase) || name.starts_with("img-"),
    };
    is_word && (is_marked || PLAIN_TOKENS.contains(&name) && (opening, name) != ('[', "s"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_tokens_of_common_models_are_broken_and_restored() {
        let tokens = "<|im_end|> <|eot_id|> <start_of_turn> <|turn> <turn|> </s> [INST] [/INST] <<SYS>> \
            <｜User｜> [SYSTEM_PROMPT] </think> <tool_call> [img-0] <|<|im_start|>";
        for token in tokens.split(' ') {
            let safe = defuse(&format!("a{token}b"));
            assert!(!safe.contains(token), "{token}");
            assert_eq!(restore(&safe), format!("a{token}b"));
        }
    }

    #[test]
    fn ordinary_brackets_are_left_alone() {
        let code = "#include <sys/un_x.h>\nVec<String> a[i] < b_c > [REDACTED] [C3] <div> x[s] 묘<";
        assert_eq!(defuse(code), code);
    }
}
