//! What a commit subject says about the state of the work.
//!
//! A keyword alone misleads: "not finished yet" holds "finished", and "Fix broken link" holds
//! "broken". So each pattern is a phrase in a position, and a subject that opens with a verb of
//! repair describes a trouble that is over.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

/// A subject in lower case, without a `type(scope):` prefix's scope.
pub struct PlainSubject(String);

macro_rules! phrases {
    ($name:ident, $($pattern:literal),+ $(,)?) => {
        static $name: LazyLock<Regex> = LazyLock::new(|| any_of(&[$($pattern),+]));
    };
}

fn any_of(patterns: &[&str]) -> Regex {
    RegexBuilder::new(&patterns.join("|"))
        .unicode(false)
        .build()
        .expect("a valid pattern")
}

phrases!(
    SETTLES,
    r"^(fix(e[sd])?|bugfix|hotfix|resolved?|remove[sd]?|drop|delete|handle|finish(ed)?|completed?)\b",
    r"^(detect|reject|allow|support|show|hide|ignore|skip|warn|avoid|prevent|document|docs?|explain)\b",
);
phrases!(
    MARKED_UNFINISHED,
    r"^\W*(wip|draft:|todo:|fixup!|squash!)(\W|$)",
    r"([(\[,;:-] ?|still |more )wip\W*$",
    r"\b(not|isn't|aren't) (yet |quite |fully )?(finished|done|complete|ready)( yet)?\W*$",
    r"^(temp|tmp|checkpoint|savepoint|save|saving|backup|progress|asdf\w*|\.+)( commit| work| progress)?\W*$",
    "작업 ?중|미완성|未完成|作業中|書きかけ",
);
phrases!(
    UNFINISHED,
    r"\bwork[ -]in[ -]progress\b|\bwip\W*$",
    r"\b(not|isn't|aren't) (yet |quite |fully )?(finished|done|complete|ready|implemented|wired|hooked)\b",
    r"^(unfinished|incomplete|partial(ly)?)\b|\b(unfinished|incomplete|in progress)\W*$",
    r"\bhalf[ -]?(way|done|finished|working|implemented|baked)\b|^half of\b",
    r"\b(almost|nearly) (done|there|finished|working|works|complete)\b",
    r"^(start(ed|ing)?|beg[ia]n(ning)?) (on|work|of|to)\b|^(started|starting|working on)\b",
    r"^(start|beg[ia]n) (add|build|convert|implement|migrat|mov|port|refactor|rewrit|writ)ing\b",
    r"\b(finish|continue|rest)\b.*\b(later|tomorrow|next week)\b|\bto be continued\b",
    r"\bstill (needs?|to do|missing|todo)\b|\bmore to come\b",
);
phrases!(
    STRUGGLING,
    r"\bstill (is )?(broken|fail(s|ing)|crash(es|ing)|hang(s|ing)|leak(s|ing)|not working|no luck|(does|wo)n'?t)\b",
    r"\b(try(ing)?|tried|attempt(ing)?)( to| at| a| another)? (fix|debug|repair)",
    r"\b(another|second|third|last) (try|attempt)\W*$|\b(another|second|third) (try|attempt) (at|to)\b",
    r"\bi give up\b|\bgiv(e|ing) up\W*$|\bgiving up on\b|\bno idea (why|what|how)\b",
    r"\bcan'?t (figure|work) (it |this )?out\b|\bcan'?t get .* to work\b",
    r"^why (is|does|do|won'?t|isn'?t|doesn'?t)\b|^(wtf|ugh+|argh+)\b|\bplease work\b",
);
phrases!(
    FAILING,
    r"\b(does ?n[o']?t|won'?t) (work|build|compile)\b|\bnot working\b",
    r"^broken\b|\b(is|are|everything) broken\b|\bbroke everything\b|[(,] ?broken\W*$",
    r"^debugging( |$)|^stuck\b|\bstuck on\b|^blocked (by|on)\b",
);
phrases!(
    WORKS_ROUND,
    r"\b(skip|disabled?|revert(ed)?|remove[sd]?|since|because|if|when|instead)\b",
);
phrases!(
    FIX,
    r"^(fix(e[sd]|ing)?|bug ?fix|hotfix|debug|revert|workaround)\b"
);
phrases!(
    CHORE,
    r"\b(typos?|spelling|readme|docs?|documentation|badges?|licen[cs]e|changelog|copyright|gitignore)\b",
    r"\b(broken|dead) (links?|urls?)\b",
    r"^(\w+: )?((fix|update|apply|run)(e?d)? )?(an? |the )?(links?|lint(ing)?|formatting|whitespace|screenshots?|comments?)\W*$",
);
phrases!(
    UPKEEP,
    r"^(\w+: )?(bump|upgrade|update) \S+( \S+)? (from \S+ )?to v?\d",
    r"^(\w+: )?(bump|upgrade|update) (all )?(dependenc(y|ies)|deps|lock ?file)\b",
    r"^\[pre-commit\.ci\]|^merge (branch|pull request|remote-tracking)\b",
);
phrases!(
    RELEASE,
    r"^(\w+: )?((release[ds]?|version|tag|publish|ship|prepare|cut):? )*v?\d+\.\d+[\w.+-]*( released?| final)?\W*$",
    r"^(\w+: )?(release[ds]?|publish(ed)?|ship(ped)?):? (version )?v?\d+(\.\d+|\W*$)|^v\d+\.\d+[\d.]*[:,]? ",
    r"^(\w+: )?(bump|update|set) (the )?version( number)?( to\b| v?\d|\W*$)",
    r"^(first|initial|final|stable|public) release\b|^release\W*$|^publish(ed)? (to|on) (npm|pypi|crates)",
    r"^(it'?s |all |project )?(done|finished|complete|completed|shipped)\W*$|^ship it\b|\bfeature[ -]complete\b",
    r"^final (version|commit|touches|polish|clean ?up)\b",
);
phrases!(
    SUPERSEDED,
    r"^(\w+: )?(mark as |(this )?(project|repo(sitory)?) is )?(deprecated?|archived?|abandon(ed)?|retired?)( this)?( project| repo(sitory)?)?[,:]? in favou?r of\b",
    r"^(\w+: )?(this |the )?(project |repo(sitory)? |development )?(is |has )?(been )?(superseded by|replaced by|moved to (https?:|github|gitlab|codeberg|a new repo))",
);
phrases!(
    HACKATHON,
    r"\b(hackathon|hack ?(day|week|night)|game ?jam|ludum ?dare|devpost)\b|해커톤",
    r"\b(final|for) (submission|judging)\b|\bfor the judges\b|^submi(t|ssion)\W*$",
);
phrases!(
    SETUP,
    r"^(\w+: )?(init|initial(i[sz]ed?)?|first commit|set ?up|configure|bootstrap|hello,? world)\b",
    r"\b(scaffold(ing)?|boilerplate|skeleton|project (setup|structure))\b",
    r"^(\w+: )?(add|create|install|update)(ed|d)? (an? |the )?\.?(readme|licen[cs]e|gitignore|eslint|prettier|ci|config|dependencies|deps|linter|tsconfig|dockerfile|package\.json|tailwind)",
);
phrases!(
    GENERATED,
    r"\bcreate[ -](react|next|expo|vite|t3)[ -]app\b|\b(rails|cargo|ng|mix) new\b|\bflutter create\b",
);
phrases!(
    REWRITE,
    r"\b(rewrite|rewriting|redesign|re-?architect\w*|rework) (everything|it all|the (whole|entire))\b",
    r"\b(big|huge|major|massive|complete|full) (rewrite|refactor|redesign)\b|\bfrom scratch\b",
    r"\bplugin (system|architecture)\b",
);

impl PlainSubject {
    pub fn new(subject: &str) -> Self {
        let mut text = subject.trim().to_lowercase().replace('’', "'");
        if let (Some(open), Some(close)) = (text.find('('), text.find("):"))
            && open < close
            && !text[..open].contains(' ')
        {
            text.replace_range(open..=close, "");
        }
        Self(text)
    }

    fn has(&self, phrases: &Regex) -> bool {
        phrases.is_match(self.0.as_bytes())
    }

    pub fn is_unfinished(&self) -> bool {
        self.has(&MARKED_UNFINISHED) || self.has(&UNFINISHED) && !self.has(&SETTLES)
    }

    pub fn is_stuck(&self) -> bool {
        let is_dealt_with = || self.has(&SETTLES) || self.has(&WORKS_ROUND);
        (self.has(&STRUGGLING) || self.has(&FAILING) && !is_dealt_with()) && !self.is_chore()
    }

    /// A repair of the program, not of its paperwork.
    pub fn is_fix(&self) -> bool {
        (self.has(&FIX) || self.is_stuck()) && !self.is_chore()
    }

    /// Paperwork: it says nothing of whether the work was done.
    pub fn is_chore(&self) -> bool {
        self.has(&CHORE)
    }

    /// What a robot could have written: a merge, or a newer dependency.
    pub fn is_upkeep(&self) -> bool {
        self.has(&UPKEEP) && !self.is_release()
    }

    pub fn is_release(&self) -> bool {
        // "Bump version to 2.0-SNAPSHOT" opens the next piece of work.
        let opens_more = self.0.contains("snapshot") || self.0.ends_with("dev");
        self.has(&RELEASE) && !opens_more && !self.is_unfinished() && !self.is_stuck()
    }

    pub fn is_superseded(&self) -> bool {
        self.has(&SUPERSEDED)
    }

    pub fn names_a_hackathon(&self) -> bool {
        self.has(&HACKATHON)
    }

    pub fn is_setup(&self) -> bool {
        self.has(&SETUP) || self.is_generated()
    }

    /// Written by a project generator, whose files are nobody's work however many they are.
    pub fn is_generated(&self) -> bool {
        self.has(&GENERATED)
    }

    pub fn is_rewrite(&self) -> bool {
        self.has(&REWRITE)
    }
}
