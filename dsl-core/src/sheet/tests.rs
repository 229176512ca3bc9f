//! One column, saved in many ways.

use super::*;

fn load(text: &str) -> Result<Vec<f64>, String> {
    column(&Source::new("f.csv", text), "load").map_err(|error| error.message)
}

#[test]
fn files_as_people_save_them_read_like_clean_ones() {
    for text in [
        "rank,load\n0,1.5\n1,2000\n",
        "Rank;LOAD\r\n0;1,5\r\n1;2000",
        "Loads, measured\n\nrank, Load \n0, 1.5\n,\n\n1, 2e3\n",
        "sep=;\nrank;load\n0;1,5\n1;2.000\n",
        "rank\tload\n0\t1.5\n1\t2,000\n",
        "\"rank\",\"load\"\n\"0\",\"1,5\"\n\"1\",\"2 000\"\n",
        "load;x\n1,500;0,5\n2.000;2,5\n",
        "load,grid\n1.500,\"1,2\"\n2000,\"2,2\"\n",
        "load;x\n1.500;0.5\n2000;2.5\n",
        "load\tx\n1,500\t0,5 s\n2.000\t2 s\n",
        "rank,load\n,-\n0,1.5\n1,2000\n",
        "rank,load\n-,(ms)\n0,\u{ff11}.5\n1,2000\n",
        "load\nload\n1,5\n2000\n",
        "load,other\n1.5,1\nload,other\n2000,2\n,3\n",
    ] {
        assert_eq!(load(text), Ok(vec![1.5, 2000.0]), "{text:?}");
    }
}

#[test]
fn doubtful_cells_are_refused_with_their_line() {
    for (text, message) in [
        ("rank;load\n0;1,234\n", "f.csv:2: `1,234` may have"),
        ("rank;load\n0;12\n1;1.234\n", "f.csv:3: `1.234` may have"),
        ("rank;load\n0;16.384\n1;32.768\n", "f.csv:2: `16.384` may have"),
        ("a;b;load\n1,5;2.5;16.384\n", "f.csv:2: `16.384` may have"),
        ("load\n-\n1\n", "f.csv:2: `-` under"),
        ("rank,load\n0,1,5\n", "f.csv:2: this row has 3 cells"),
        ("rank,load\n0,\n\n1,2\n", "f.csv:2: `load` is empty"),
        ("rank,load\r\n0,1\r\n1,NaN\r\n", "f.csv:3: `NaN`"),
        ("rank,load\n0,1\nTotal,1\n", "f.csv:3: this `Total` row"),
        ("load,Load\n1,2\n", "f.csv:1: several columns"),
        ("rank,weight\n0,1\n", "f.csv has no column"),
    ] {
        assert!(load(text).unwrap_err().starts_with(message), "{text:?}: {:?}", load(text));
    }
}
