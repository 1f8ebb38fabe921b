//! Making a manual page from a command's clap definition and its prose in `man/prose`.
//!
//! The pages are committed, so only the test that keeps them current runs this.

use clap::builder::{Resettable, Str};
use clap::{Arg, Command};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};
use pulldown_cmark::{Event, HeadingLevel, Parser, Tag, TagEnd};

/// The prose's first section comes before the options, and the rest after them.
fn page(mut definition: Command, prose: &str) -> String {
    let name = definition.get_name().to_owned();
    let (description, rest) = prose.split_at(prose.find("\n# ").unwrap());
    let about = definition.get_about().unwrap().to_string();
    let usage = definition.render_usage().to_string();
    let usage = usage.trim_start_matches("Usage:").lines().map(str::trim);

    let mut head = Roff::new();
    head.control(
        "TH",
        [
            &*name.to_uppercase(),
            "1",
            "\"\"",
            "git-seance",
            "Git Manual",
        ],
    )
    .control("nh", [])
    .control("ad", ["l"])
    .control("SH", ["NAME"])
    .text([roman(format!("{name} - {about}"))])
    .control("SH", ["SYNOPSIS"]);
    for line in usage.filter(|line| !line.is_empty()) {
        head.control("HP", ["4"]).text([roman(line)]);
    }
    let others = crate::jobs::install::PAGES
        .iter()
        .filter(|(program, _)| *program != name);
    let others: Vec<String> = others
        .map(|(program, _)| format!("`{program}`(1)"))
        .collect();
    [
        head.render(),
        markdown(description),
        ".SH OPTIONS\n".to_owned(),
        options(definition.get_arguments()),
        subcommands(&definition),
        markdown(rest),
        markdown(&format!("# SEE ALSO\n\n{}", others.join(", "))),
    ]
    .concat()
}

fn subcommands(definition: &Command) -> String {
    let shown = definition.get_subcommands();
    let shown = shown.filter(|command| !command.is_hide_set() && command.get_name() != "help");
    let sections: String = shown
        .map(|command| {
            let about = command.get_long_about().or(command.get_about()).unwrap();
            let own = command.get_arguments().filter(|arg| !arg.is_global_set());
            markdown(&format!("## {}\n\n{about}", command.get_name())) + &options(own)
        })
        .collect();
    if sections.is_empty() {
        sections
    } else {
        format!(".SH COMMANDS\n{sections}")
    }
}

fn options<'a>(args: impl Iterator<Item = &'a Arg>) -> String {
    let args = args.filter(|arg| !matches!(arg.get_id().as_str(), "help" | "version"));
    // Stripped of their relations, which name arguments and groups that are not in this list.
    let copies = args
        .filter(|arg| !arg.is_hide_set())
        .enumerate()
        .map(|(order, arg)| {
            let copy = Arg::new(arg.get_id().clone())
                .short(arg.get_short())
                .long(Resettable::from(
                    arg.get_long().map(|long| Str::from(long.to_owned())),
                ))
                .action(arg.get_action().clone())
                .help(
                    arg.get_long_help()
                        .or(arg.get_help())
                        .cloned()
                        .unwrap_or_default(),
                )
                .display_order(order);
            if !arg.get_action().takes_values() {
                return copy;
            }
            copy.value_names(arg.get_value_names().unwrap_or_default())
                .value_parser(arg.get_value_parser().clone())
                .require_equals(arg.is_require_equals_set())
                .default_values(arg.get_default_values().iter().cloned())
                .action(clap::ArgAction::Set)
        });
    let mut text = Vec::new();
    let holder = Command::new("options").disable_help_flag(true).args(copies);
    Man::new(holder).render_options_section(&mut text).unwrap();
    let text = String::from_utf8(text).unwrap();
    text.split_once(".SH OPTIONS\n")
        .map_or("", |(_, list)| list)
        .to_owned()
}

/// Headings, paragraphs, bullets, `code` and fenced blocks.
fn markdown(prose: &str) -> String {
    let mut page = Roff::new();
    let mut line = Vec::new();
    let mut events = Parser::new(prose).into_offset_iter();
    while let Some((event, span)) = events.next() {
        let written = &prose[span];
        match event {
            Event::Start(Tag::Heading { level, .. }) => {
                let request = if level == HeadingLevel::H1 {
                    "SH"
                } else {
                    "SS"
                };
                page.control(request, [written.replace(['#', '`'], "").trim()]);
                events.find(|(event, _)| matches!(event, Event::End(TagEnd::Heading(_))));
            }
            Event::Start(Tag::CodeBlock(_)) => {
                page.control("PP", [])
                    .control("RS", ["4"])
                    .control("nf", []);
                while let Some((Event::Text(code), _)) = events.next() {
                    code.lines().for_each(|code| _ = page.text([roman(code)]));
                }
                page.control("fi", []).control("RE", []);
            }
            Event::Start(Tag::Paragraph) => _ = page.control("PP", []),
            Event::Start(Tag::Item) => _ = page.control("IP", ["\\(bu", "2"]),
            Event::Code(code) => line.push(bold(&*code)),
            Event::Text(text) | Event::InlineHtml(text) => line.push(roman(&*text)),
            Event::SoftBreak | Event::End(TagEnd::Paragraph | TagEnd::Item) if !line.is_empty() => {
                page.text(std::mem::take(&mut line));
            }
            _ => {}
        }
    }
    // Each rendering opens by defining the apostrophe, which the page's head has done.
    let text = page.render();
    text.strip_prefix(&Roff::new().render()).unwrap().to_owned()
}

#[test]
fn the_manual_pages_match_the_definitions_and_the_prose() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("man");
    for definition in super::definitions() {
        let name = definition.get_name().to_owned();
        let prose = std::fs::read_to_string(folder.join(format!("prose/{name}.md"))).unwrap();
        for section in [
            "DESCRIPTION",
            "EXAMPLES",
            "CONFIGURATION",
            "EXIT STATUS",
            "JSON",
        ] {
            assert!(
                prose.contains(&format!("# {section}\n")),
                "{name} has no {section}"
            );
        }
        let (path, current) = (folder.join(format!("{name}.1")), page(definition, &prose));
        if std::env::var_os("UPDATE_MAN").is_some() {
            std::fs::write(&path, &current).unwrap();
        }
        let is_current = std::fs::read_to_string(&path).unwrap() == current;
        assert!(
            is_current,
            "{name}.1 is stale: run UPDATE_MAN=1 cargo test --lib manual"
        );
    }
}
