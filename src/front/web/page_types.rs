//! The page's types for the routes and their reports, made from the Rust types.
//!
//! The file is committed, so only the test that keeps it current runs this.

use std::any::TypeId;
use std::collections::{BTreeMap, BTreeSet};

use axum::routing::MethodFilter;
use regex::regex;
pub use ts_rs::TS as Typed;
use ts_rs::{Config, TS, TypeVisitor};

use super::recording::{RecordedCase, Recording};
use super::responder::ServerEvent;
use super::routes::GET;
use super::{console, room};
use crate::jobs::seance::{self, ghost};

const HEADING: &str =
    "// Made from the Rust types by 'UPDATE_TYPES=1 cargo test --lib generated'.\n";

/// A route, as the page and the manual name it.
pub struct Listed {
    method: &'static str,
    name: &'static str,
    /// Declares its report, and gives that type's name.
    declare: fn(&mut Declarations) -> String,
}

impl Listed {
    pub fn new<Report: TS + 'static>(method: MethodFilter, path: &'static str) -> Self {
        Self {
            method: if method == GET { "Get" } else { "Post" },
            name: path.trim_start_matches('/'),
            declare: |all| {
                all.visit::<Report>();
                Report::name(&all.0)
            },
        }
    }

    fn all() -> impl Iterator<Item = Self> {
        let listed = console::routes().listed.into_iter();
        listed.chain(room::routes().listed)
    }
}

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
    let routes = BTreeSet::from_iter(Listed::all().map(
        |Listed {
             method,
             name,
             declare,
         }| {
            format!(
                "interface {method}Routes {{ \"{name}\": {} }}\n",
                declare(&mut all)
            )
        },
    ));
    all.visit::<ServerEvent>();
    all.visit::<Recording>();
    all.visit::<RecordedCase>();
    all.visit::<ghost::RecordedSeance>();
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
    let current = HEADING.to_owned() + &String::from_iter(routes.into_iter().chain(lines));

    crate::testing::assert_generated("src/front/web/assets/types/reports.d.ts", &current);
}

#[test]
fn the_manual_lists_each_route_and_no_other() {
    let manual = include_str!("../../../docs/deployment.md");
    let mut described = BTreeSet::new();
    for row in regex!(r"(?m)^\| (GET|POST) ([^|]+)").captures_iter(manual) {
        let names = row[2].split('`').skip(1).step_by(2);
        described.extend(names.map(|name| format!("{} {name}", &row[1])));
    }
    let served = Listed::all().map(|it| format!("{} {}", it.method.to_uppercase(), it.name));
    assert_eq!(described, served.collect());
}
