//! Which paragraphs of a README say what the project is, how to run it, and that it has ended.

use regex::regex;

use super::Paragraph;
use crate::evidence::bm25::Query;
use crate::evidence::sentences::{self, Form, SentenceKind};
use crate::evidence::words::{is_cjk, tokens};

/// What one does with a project, each in the words that people and READMEs have for it.
const CHORES: [&str; 5] = [
    "run running start launch boot serve server web dev usage example quick 실행",
    "install installation setup prerequisites requirements download 설치",
    "build compile develop development",
    "test testenv spec script",
    "deploy release publish",
];

impl Paragraph {
    pub fn is_code(&self) -> bool {
        self.text.starts_with("    ")
    }

    /// Its first sentences, until they have said something.
    pub fn opening(&self) -> String {
        let sentences = sentences::split(&self.text, Form::Text);
        let prose = sentences.iter().take(2);
        let mut words = String::new();
        for sentence in prose.take_while(|it| it.kind == SentenceKind::Prose && !it.is_bullet) {
            if words.len() < 80
                && !self.is_code()
                && (words.is_empty() || !sentence.text.ends_with(':'))
            {
                words.extend([&sentence.text, " "]);
            }
        }
        words.trim_end().to_owned()
    }

    /// The lines that are typed: where some have a prompt, the others are output.
    pub fn commands(&self) -> Vec<&str> {
        let lines = self.text.lines().map(str::trim).filter(|_| self.is_code());
        let lines = lines.filter(|line| tokens(line).next().is_some() && !line.contains('`'));
        let typed = Vec::from_iter(lines.clone().filter_map(|line| {
            ["$ ", "% ", ">>> "]
                .iter()
                .find_map(|it| line.strip_prefix(it))
        }));
        match typed.is_empty() {
            true => lines.filter(|line| !line.starts_with('#')).collect(),
            false => typed,
        }
    }

    /// Whether it, or the heading above it, says that the project is over.
    pub fn announces_the_end(&self) -> bool {
        let over = regex!(
            r"(?i)(?:is|now|been|^\W*) ?(?:deprecated|unmaintained|archived|abandoned|discontinued|obsolete|superseded)|(?:no longer|not(?: being)?) (?:actively )?(?:maintained|developed|supported)|end.of.life|has moved to|successor (?:of|to) this|(?:is|considered)\sdead"
        );
        over.is_match(&self.text) || over.is_match(&self.heading)
    }

    pub fn is_of_the_project(&self) -> bool {
        regex!(r"(?i)^this (?:project|repo|library|package|tool)").is_match(self.text.as_str())
    }

    /// Whether the heading above it reads as "Courier: webhooks for slow servers".
    pub fn has_a_tagline(&self) -> bool {
        regex!(r"^[^ ]+(?::| -+| –| —)(?: [^ ]+){3}").is_match(&self.heading)
    }

    /// The words that say what the project is made with, or needs.
    pub fn built_on(&self) -> Option<String> {
        let needs = regex!("(?i)^(?:requirements|prerequisites|dependencies|built with|tech)");
        if needs.is_match(&self.heading) && !self.is_code() && !self.text.ends_with(':') {
            return Some(self.text.clone());
        }
        let made = regex!(
            r"(?i)(?:written|built|made|created|implemented|based) (?:on|with|using|in (?-i:[A-Z]))|-backed|powered by|depends on|dependencies,|wrapper around|(?:^|\s)(?:requires|uses|using) (?-i:[A-Z`])"
        );
        let sentences = sentences::split(&self.text, Form::Text).into_iter();
        let mut prose = sentences.filter(|it| it.kind == SentenceKind::Prose && !self.is_code());
        prose.find(|it| made.is_match(&it.text)).map(|it| it.text)
    }
}

/// The places of the paragraphs that describe the project called `name`, the best first.
pub fn descriptions(paragraphs: &[Paragraph], name: &str) -> Vec<usize> {
    let beside = regex!(
        r"(?i)bootstrapped with|this template|generated with|table of contents|licen[sc]e|sponsor|getting started|contributing|available scripts|learn more|deploy on|^\W*(?:warning|note|notice|by)(?-u:\b)|(?:[|·•].*){2}"
    );
    let about = regex!(r"(?i)^(?:about|intro|overview|what|description|summary|synopsis|purpose)");
    let this = regex!(r"(?i)^(?:an?|this (?:\w+ )?(?:is|provides|lets|allows|was))\s");
    let chores = Query::new("install installation usage setup build running");
    let name = name.to_lowercase();
    let mut scored = Vec::new();
    // What stands above the title is a banner.
    let title = paragraphs
        .iter()
        .take(8)
        .position(|it| it.heading.to_lowercase() == name);
    for (at, paragraph) in paragraphs
        .iter()
        .enumerate()
        .skip(title.unwrap_or(0))
        .take(16)
    {
        let (words, heading) = (paragraph.opening(), &paragraph.heading);
        let length = tokens(&words).count() + words.chars().filter(|&c| is_cjk(c)).count() / 2;
        let is_chore = chores.as_ref().is_some_and(|it| it.overlap(heading) > 0);
        if length < 3
            || is_chore
            || paragraph.announces_the_end()
            || beside.is_match(&words)
            || beside.is_match(heading)
        {
            continue;
        }
        let lower = words.to_lowercase();
        let after_name = lower.trim_start_matches(['`', '*']).strip_prefix(&name);
        // "Courier delivers", "Courier is".
        let next =
            after_name.and_then(|rest| rest.trim_start_matches(['`', '*']).strip_prefix(' '));
        let is_defined = next
            .and_then(|rest| tokens(rest).next())
            .is_some_and(|verb| verb.ends_with('s'));
        let signs = [
            (scored.is_empty(), 2.0),
            (is_defined || this.is_match(&words), 2.0),
            (about.is_match(heading), 1.0),
            (length >= 7, 1.0),
            (words.ends_with(':'), -3.0),
        ];
        let score: f64 = signs.iter().filter(|it| it.0).map(|it| it.1).sum();
        scored.push((at, score - 0.2 * scored.len() as f64));
    }
    scored.sort_by(|one, other| other.1.total_cmp(&one.1));
    let good = scored
        .iter()
        .enumerate()
        .filter(|(place, it)| *place == 0 || it.1 >= 2.3);
    good.map(|(_, it)| it.0).collect()
}

/// The words for the chores that a question asks about; with none, for running. "Run the tests"
/// is about tests.
pub fn chore_words(question: &str) -> String {
    let is_asked = |words: &&str| Query::new(words).is_some_and(|it| it.overlap(question) > 0);
    let asked = Vec::from_iter(CHORES[1..].iter().copied().filter(is_asked));
    match asked.is_empty() {
        true => CHORES[0].to_owned(),
        false => asked.join(" "),
    }
}

/// The places of at most three paragraphs that tell how to do a chore, in the README's order.
pub fn instructions(
    paragraphs: &[Paragraph],
    chore: &Query,
    subject: Option<&Query>,
) -> Vec<usize> {
    // To be run, it must first be installed or built.
    let near = Query::new(&CHORES[..3].join(" ")).filter(|_| chore.overlap("run") > 0);
    let mut scored = Vec::new();
    for (at, paragraph) in paragraphs.iter().enumerate() {
        let is_list = paragraph.text.starts_with(['-', '*', '+', '1']);
        let is_led = |before: &&Paragraph| {
            before.heading == paragraph.heading
                && !before.is_code()
                && (paragraph.is_code() || is_list)
        };
        let lead = paragraphs[..at].last().filter(is_led);
        let lead = lead.map_or("", |lead| &lead.text);
        let has = |query: Option<&Query>, text: &str| {
            f64::from(query.is_some_and(|it| it.overlap(text) > 0))
        };
        let score = 3.0 * has(Some(chore), &paragraph.heading)
            + 2.0 * has(Some(chore), lead)
            + 2.0 * has(Some(chore), &paragraph.text)
            + 2.0 * has(subject, &format!("{lead} {}", paragraph.text))
            + has(near.as_ref(), &paragraph.heading);
        let form = match () {
            _ if !paragraph.commands().is_empty() => 1.0,
            _ if paragraph.text.ends_with([':', ',']) || paragraph.announces_the_end() => 0.2,
            _ if is_list || paragraph.text.contains('`') => 0.7,
            // A long story has the word by chance.
            _ if paragraph.text.len() > 400 => 0.3,
            _ => 0.4,
        };
        scored.push((at, score * form));
    }
    scored.sort_by(|one, other| other.1.total_cmp(&one.1));
    let least = scored
        .first()
        .filter(|_| near.is_none())
        .map_or(0.0, |it| it.1 / 2.0);
    let best = scored.iter().take(3).filter(|it| it.1 >= least.max(0.8));
    let mut places = Vec::from_iter(best.map(|it| it.0));
    places.sort_unstable();
    places
}
