//! The page's types for the reports, made from the Rust types.
//!
//! The file is committed, so only the test that keeps it current runs this.

use std::any::TypeId;
use std::collections::BTreeMap;

use regex::regex;
use ts_rs::{Config, TS, TypeVisitor};

use super::console::{Activity, OutOfReach};
use crate::jobs::seance::{self, ghost};
use crate::jobs::{pamyo, time_of_death};
use crate::outside::model;

const HEADING: &str =
    "// Made from the Rust types by 'UPDATE_TYPES=1 cargo test --lib page_types'.\n";

/// By their names in the page.
struct Declarations(Config, BTreeMap<String, (TypeId, String)>);

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        // Only our own types have a declaration.
        if T::output_path().is_some() {
            let (name, id) = (T::ident(&self.0), TypeId::of::<T>());
            if let Some((other, _)) = self.1.insert(name.clone(), (id, T::decl(&self.0))) {
                return assert!(
                    other == id,
                    "two types are called {name}: add ts(rename) to one"
                );
            }
        }
        T::visit_generics(self);
        T::visit_dependencies(self);
    }
}

impl Declarations {
    /// ts-rs cannot flatten an `Option<T>`, so such a field is skipped there and added here.
    fn flatten_optional<T: TS + 'static>(&mut self, owner: &str) {
        self.visit::<T>();
        let part = format!(" & Partial<{}>", T::name(&self.0));
        let (_, declaration) = self.1.get_mut(owner).unwrap();
        declaration.insert_str(declaration.len() - 1, &part);
    }
}

#[test]
fn generated_page_types_match_the_reports() {
    let mut all = Declarations(Config::new().with_large_int("number"), BTreeMap::new());
    all.visit::<pamyo::report::Answer>();
    all.visit::<time_of_death::Report>();
    all.visit::<time_of_death::report::CaseList>();
    all.visit::<time_of_death::cause::Diff>();
    all.visit::<Activity>();
    all.visit::<seance::report::Graveyard>();
    all.visit::<ghost::RecordedSeance>();
    all.visit::<ghost::SpeechEvent>();
    all.visit::<OutOfReach>();
    all.visit::<model::ModelStatus>();
    all.visit::<seance::Archived>();
    all.flatten_optional::<crate::report::Credit>("Quote");
    all.flatten_optional::<seance::report::Clearance>("Graveyard");
    all.flatten_optional::<seance::report::Sizes>("Tombstone");
    all.flatten_optional::<seance::report::Sizes>("GraveRecord");
    // One line each, without the comments, which are better read in Rust.
    let one_line = |text| regex!(r"(?:\s|/\*\*(?s:.*?)\*/)+").replace_all(text, " ");
    let lines = all
        .1
        .values()
        .map(|(_, text)| format!("{}\n", one_line(text)));
    let current = HEADING.to_owned() + &lines.collect::<String>();

    crate::testing::assert_generated("src/front/web/assets/types/reports.d.ts", &current);
}
