//! Slurm's accounting.

use super::{column, forecast, json};
use crate::harness::{Scratch, assert_close, assert_within, number, record};

/// Each size's nodes, seconds and joules.
fn read(runs: &str, flags: &str) -> Vec<(f64, f64, Option<f64>)> {
    let sizes = json(runs, flags)["measured"].as_array().unwrap().clone();
    let joules = |size: &serde_json::Value| size["energy_j"].as_f64().map(f64::round);
    sizes.iter().map(|size| (number(&size["nodes"]), number(&size["time_s"]), joules(size))).collect()
}

const IN_COLUMNS: &str = "\
$ sacct -S 2026-05-01 -o JobID,JobName,NNodes,NTasks,Elapsed,ConsumedEnergy,State
JobID           JobName   NNodes   NTasks    Elapsed ConsumedEnergy      State 
------------ ---------- -------- -------- ---------- -------------- ---------- 
7001             md run        2          1-02:00:20         95.00M  COMPLETED 
7001.batch        batch        1        1 1-02:00:20         47.10M  COMPLETED 
7001.extern      extern        2        2 1-02:00:21         95.00M  COMPLETED 
7001.0          gmx_mpi        2      256 1-02:00:00         93.60M  COMPLETED 
7002             md run        4            13:30:10              0  COMPLETED 
7002.bat+         batch        1        1   13:30:10                 CANCELLED 
7002.0          gmx_mpi        4      512   13:30:00                 COMPLETED 
7003             md run        8            00:10:00        812.50K    TIMEOUT 
7003.0          gmx_mpi        8     1024   00:10:02        812.50K  CANCELLED 
7004             md run       1K               12:30          1.20G  COMPLETED 
7005             md run        8            00:00:00                CANCELLED+ 
7006_[1-4]       md run        8            00:00:00                   PENDING 
";

#[test]
fn a_job_counts_once_and_only_if_it_completed() {
    let expected = [(2.0, 93_600.0, Some(93.6e6)), (4.0, 48_600.0, None), (1024.0, 750.0, Some(1.2e9))];
    assert_eq!(read(IN_COLUMNS, ""), expected);
    assert_eq!(read(&IN_COLUMNS.replace('\n', "\r\n\r\n"), ""), expected);
    let warning = "3 jobs left out that did not complete: 7003 (TIMEOUT), 7005 (CANCELLED), 7006_[1-4] (PENDING)";
    assert!(forecast(IN_COLUMNS, "").stderr.contains(warning));
}

#[test]
fn the_raw_fields_are_preferred_under_any_separator() {
    let runs = "JobID|NNodes|Elapsed|ElapsedRaw|ConsumedEnergy|ConsumedEnergyRaw|\n\
        1|1|00:26:10|1570|785.00K|785004|\n2_7|2|00:13:30|810|0|18446744073709551614|\n";
    for separator in ["|", ",", ";", "\t"] {
        assert_eq!(read(&runs.replace('|', separator), ""), [(1.0, 1570.0, Some(785_004.0)), (2.0, 810.0, None)]);
    }
}

#[test]
fn the_steps_of_a_job_make_one_run_for_each_size_of_its_program() {
    for (rows, expected) in [
        ("9|j|8|100\n9.0|prep|8|10\n9.1|solve|8|85\n", &[(8.0, 95.0)][..]),
        ("9|j|8|100\n9.0|prep|1|10\n9.1|solve|8|85\n", &[(8.0, 85.0)]),
        ("9|j|8|100\n9.0|solve|4|60\n9.1|solve|8|35\n", &[(4.0, 60.0), (8.0, 35.0)]),
        ("9|j|8|100\n9.0|farm|4|98\n9.1|farm|4|99\n", &[(8.0, 100.0)]),
        ("9|j|8|100\n9.0|orted|7|99\n", &[(8.0, 100.0)]),
    ] {
        let measured = &json(&format!("JobID|JobName|NNodes|ElapsedRaw\n1|j|2|500\n{rows}"), "")["measured"];
        let found: Vec<_> = column(measured, "nodes").into_iter().zip(column(measured, "time_s")).skip(1).collect();
        assert_eq!(found, expected, "{rows}");
    }
    let requeued = "JobID|NNodes|ElapsedRaw|State\n1|1|50|COMPLETED\n2|2|9|REQUEUED\n2.0|2|9|CANCELLED\n2|2|30|COMPLETED\n\
        3|4|1|COMPLETED\n3.0|4|1|FAILED\n";
    assert_eq!(read(requeued, ""), [(1.0, 50.0, None), (2.0, 30.0, None)]);
}

#[test]
fn jobs_of_different_names_are_not_mixed_unasked() {
    let runs = "JobID|JobName|NNodes|ElapsedRaw\n1|md|1|810\n1.0|gmx|1|810\n2|md|2|410\n3|plot|2|5\n";
    forecast(runs, "").assert_refused("`md` (2), `plot` (1)");
    assert_close(number(&json(runs, "--job md --nodes 16")["rows"][0]["time_s"]), 60.0);
}

#[test]
fn nor_are_different_programs_or_partitions() {
    let runs = "JobID|JobName|Partition|NNodes|ElapsedRaw\n1|run.sh|cpu|1|810\n1.0|gmx||1|810\n\
        2|run.sh|large|2|410\n2.0|gmx||2|410\n3|run.sh|cpu|2|90\n3.0|vasp||2|90\n";
    forecast(runs, "").assert_refused("different programs: `gmx` (2), `vasp` (1)");
    assert_close(number(&json(runs, "--job gmx --nodes 16")["rows"][0]["time_s"]), 60.0);
    assert!(forecast(runs, "--job gmx").stderr.contains("partitions are taken to be alike: `cpu` (1), `large` (1)"));
}

#[test]
fn a_brief_step_with_no_reading_leaves_the_job_its_energy() {
    let runs = "JobID|NNodes|ElapsedRaw|ConsumedEnergyRaw\n1.0|1|1|0\n1.1|1|999|5e5\n2.0|2|250|0\n2.1|2|250|2.5e5\n";
    assert_eq!(read(runs, ""), [(1.0, 1000.0, Some(5e5)), (2.0, 500.0, None)]);
}

#[test]
fn a_slowdown_counts_from_a_faster_run_whose_clock_has_only_a_name() {
    let runs = "JobID|NNodes|ElapsedRaw|ConsumedEnergyRaw|ReqCPUFreq\n1|1|1000|500000|High\n2|1|1030|437500|2G\n3|1|1180|425000|1.50M\n";
    let report = json(runs, "--max-slowdown 5%");
    assert_eq!(column(&report["measured"], "frequency_hz"), [1.5e9, 2e9]);
    assert!(number(&report["advised"]["time_s"]) <= 1050.0);
}

#[test]
fn output_that_cannot_tell_asks_for_a_format_that_can() {
    for (runs, cause) in [
        (
            "JobID JobName AllocCPUS State\n----- ------- --------- -----\n1     md      128       FAILED\n",
            "no column `NNodes`",
        ),
        ("JobID|NNodes|Elapsed\n12345678_10+|2|00:10:00\n", ":2: `12345678_10+` was cut short"),
        ("JobID|NNodes|Elapsed\n1|2|10-00:00:+\n", ":2: `10-00:00:+` under `Elapsed` was cut short"),
        ("JobName|NNodes|Elapsed\nmd|2|00:10:00\nbatch|1|00:10:00\n", "without `JobID`"),
    ] {
        let outcome = forecast(runs, "");
        outcome.assert_refused(cause);
        outcome.assert_refused("sacct --parsable2");
    }
}

#[test]
fn a_fit_reads_it_too() {
    let model = "program app { param p = 128; param serial = 10 s; param work = 100000 s; compute serial + work / p; }
        machine site { ranks_per_node = 128; bsp { l = 0; } frequency 2 GHz { busy = 500 W; idle = 200 W; } }";
    let runs = "JobID|NNodes|Elapsed|ConsumedEnergy\n101|1|00:26:10|785.00K\n102|2|00:13:30|810.00K\n\
        103|4|00:07:10|860.00K\n105|16|00:02:25|1.16M\n";
    let report = Scratch::with(&[("a.bsp", model), ("runs", runs)]).json("fit a.bsp runs --free serial work");
    assert_eq!(report["residuals"].as_array().unwrap().len(), 8);
    for (name, expected) in [("serial", 50.0), ("work", 1520.0 * 128.0)] {
        assert_within(number(&record(&report["values"], "name", name)["value"]), expected, 1e-3);
    }
}
