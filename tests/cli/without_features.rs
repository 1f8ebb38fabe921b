//! A build that lacks an optional feature says how to get it.

use crate::time_of_death::{CHECK, search, shop};

#[cfg(not(feature = "temporal"))]
#[test]
fn the_temporal_flag_names_its_feature_and_saves_no_case() {
    let (repo, _) = shop();
    let server = ["--temporal", "127.0.0.1:0"];
    let worker = [&["time-of-death", "worker", "--repo", "."], &server[..]].concat();
    for args in [search(&server, CHECK), worker] {
        repo.run(&args).exits(2).complains("--features temporal");
    }
    repo.run(&["time-of-death", "list"])
        .prints("No saved cases");
}

#[cfg(not(feature = "sentry"))]
#[test]
fn the_tracing_setting_names_its_feature_and_the_search_goes_on() {
    let (repo, _) = shop();
    repo.git(&["config", "seance.sentryDsn", "http://key@127.0.0.1:0/1"]);
    repo.run(&search(&[], CHECK))
        .exits(0)
        .complains("seance.sentryDsn is ignored")
        .complains("--features sentry");
}
