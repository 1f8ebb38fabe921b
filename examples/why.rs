//! Prints the recorded reasons for a line: `cargo run --example why -- src/lib.rs 8`.

use std::error::Error;

use git_seance::pamyo::{self, Location, Part, Request};
use git_seance::{Context, ModelChoice};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [path, line] = &arguments[..] else {
        return Err("usage: why PATH LINE".into());
    };
    let (first, last) = (line.parse()?, line.parse()?);
    let mut request = Request::new(Location::new(path, Part::Lines { first, last }));
    request.model = ModelChoice::None;

    let answer = pamyo::why(&Context::from_process()?, &request, &mut |_| {})?;
    // A report may hold control characters, which `{:?}` shows and a terminal would obey.
    for quote in answer.quotes.iter().filter(|quote| quote.is_kept()) {
        println!("{:?}", quote.text);
    }
    for step in &answer.history {
        println!(
            "{} {} {:?}",
            step.commit.short(),
            step.date.day(),
            step.subject
        );
    }
    Ok(())
}
