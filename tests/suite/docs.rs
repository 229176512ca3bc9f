//! The manual's commands print what it shows, and its models and the examples work.

use superstep::Model;

use crate::harness::{models_in, root, run};

/// The fenced blocks of one language in the README and `docs/`.
fn blocks(language: &str) -> Vec<String> {
    let pages = std::fs::read_dir(root().join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .chain([root().join("README.md")]);
    let in_page = |page| {
        let (text, fence) = (std::fs::read_to_string(page).unwrap(), format!("```{language}\n"));
        text.split(&fence).skip(1).map(|rest| rest.split("```").next().unwrap().to_string()).collect::<Vec<_>>()
    };
    let blocks: Vec<String> = pages.flat_map(in_page).collect();
    assert!(!blocks.is_empty());
    blocks
}

#[test]
fn commands_print_what_the_manual_shows() {
    for block in blocks("console") {
        let (command, shown) = block.split_once('\n').unwrap();
        let arguments =
            command.strip_prefix("$ superstep ").or(command.strip_prefix("$ cargo run --release -q -- ")).unwrap();
        let outcome = run(arguments);
        assert_eq!(outcome.stderr + &outcome.stdout, shown, "{command}");
    }
}

#[test]
fn the_manuals_models_are_analyzed_without_warnings() {
    for text in blocks("rust").iter().filter(|text| text.starts_with("program") || text.starts_with("phase")) {
        let model = Model::parse(text).unwrap();
        assert!(model.analyze(&model.default_machine()).unwrap().warnings().is_empty(), "{text}");
    }
}

#[test]
fn examples_run_on_one_rank_an_odd_number_and_many() {
    for (path, ranks) in models_in("examples").iter().flat_map(|path| [1, 37, 16_384].map(|ranks| (path, ranks))) {
        // One lists its p^2 messages one by one, as the textbook does. The other has new messages for each panel.
        let ranks =
            if path.ends_with("inner_product.bsp") || path.ends_with("hpl.bsp") { ranks.min(1024) } else { ranks };
        let model = Model::open(path).unwrap().ranks(ranks);
        let prediction = model.analyze(&model.default_machine()).unwrap();
        assert!(prediction.time().0 > 0.0 && prediction.warnings().is_empty(), "{path:?} at {ranks}");
    }
}
