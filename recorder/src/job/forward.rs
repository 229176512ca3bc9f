//! Has a launcher pass `LD_PRELOAD` on to ranks on other nodes.

use std::env;
use std::ffi::{OsStr, OsString};
use std::process::{Command, Stdio};

use super::launcher::{Family, Launcher};
use super::shim::Shim;

const PRELOAD: &str = "LD_PRELOAD";
const OPEN_MPI_LIST: &str = "OMPI_MCA_mca_base_env_list";

/// The user's own libraries stay first, as some of them must be.
fn with_shim(own: &str, shim: &Shim) -> String {
    let shim = shim.preload.to_string_lossy();
    let libraries: Vec<&str> =
        own.split([' ', ':']).filter(|it| !it.is_empty() && *it != shim).chain([&*shim]).collect();
    libraries.join(":")
}

/// What `LD_PRELOAD` is to be.
fn preload(shim: &Shim) -> String {
    with_shim(&env::var(PRELOAD).unwrap_or_default(), shim)
}

/// A list of variables to export, each as `NAME` or `NAME=VALUE`, with the shim in it.
fn exporting(list: &str, separator: &str, shim: &Shim) -> String {
    let mut items: Vec<String> = list.split(separator).filter(|item| !item.is_empty()).map(String::from).collect();
    match items.iter_mut().find(|item| item.split('=').next() == Some(PRELOAD)) {
        None => items.push(format!("{PRELOAD}={}", preload(shim))),
        Some(item) => {
            if let Some((_, own)) = item.split_once('=') {
                *item = format!("{PRELOAD}={}", with_shim(own, shim));
            }
        }
    }
    items.join(separator)
}

/// A value for srun's `--export` that exports what this one does, and the shim.
fn slurm_export(list: &str, shim: &Shim) -> String {
    match list.to_uppercase().as_str() {
        "ALL" => list.to_string(),
        "NONE" => exporting("", ",", shim),
        _ => exporting(list, ",", shim),
    }
}

/// Open MPI's list of variables to export, if it has one, and its separator. A site may set them in a file.
fn open_mpi_list(shim: &Shim) -> (Option<String>, String) {
    let mut info = Command::new(shim.compiler.with_file_name("ompi_info"));
    info.args("--param mca base --level 9 --parsable".split(' ')).stdin(Stdio::null());
    let output = Some(info).filter(|_| !shim.library.contains("mpich")).and_then(|mut info| info.output().ok());
    let text = output.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default();
    let setting = |name: &str| {
        let key = format!(":{name}:value:");
        let in_file = text.lines().find_map(|line| Some(line.split_once(&key)?.1.trim_matches('"')));
        env::var(format!("OMPI_MCA_{name}")).ok().or(in_file.filter(|value| !value.is_empty()).map(String::from))
    };
    (setting("mca_base_env_list"), setting("mca_base_env_list_delimiter").unwrap_or_else(|| ";".to_string()))
}

pub fn command(words: &[OsString], launcher: Option<&Launcher>, shim: &Shim) -> Command {
    let mut command = Command::new(&words[0]);
    command.env(PRELOAD, preload(shim));
    // These also reach a launcher inside a script.
    for name in ["SLURM_EXPORT_ENV", "SRUN_EXPORT_ENV"] {
        if let Ok(list) = env::var(name) {
            command.env(name, slurm_export(&list, shim));
        }
    }
    let (open_mpi_list, separator) = open_mpi_list(shim);
    if let Some(list) = &open_mpi_list {
        command.env(OPEN_MPI_LIST, exporting(list, &separator, shim));
    }

    let mut words = words.to_vec();
    for word in &mut words {
        // As in `env LD_PRELOAD=...` and `-x LD_PRELOAD=...`, which would replace ours.
        if let Some(own) =
            word.to_str().and_then(|word| word.strip_prefix("LD_PRELOAD=")).filter(|it| !it.contains([',', ';']))
        {
            *word = format!("{PRELOAD}={}", with_shim(own, shim)).into();
        }
    }
    if let Some(launcher) = launcher {
        let mut arguments = words.split_off(launcher.place + 1);
        match launcher.family(&shim.library) {
            Family::OpenMpi => for_open_mpi(&mut arguments, open_mpi_list.is_some(), &separator, shim),
            Family::Hydra => for_hydra(&mut arguments, shim),
            Family::Slurm => for_slurm(&mut arguments, shim),
        }
        words.extend(arguments);
    }
    command.args(&words[1..]);
    command
}

/// Changes the word after each that `is_option` picks, and says whether there was any.
fn change_values(words: &mut [OsString], is_option: impl Fn(&OsStr) -> bool, change: impl Fn(&str) -> String) -> bool {
    let places: Vec<usize> = (1..words.len()).filter(|&place| is_option(&words[place - 1])).collect();
    places.iter().for_each(|&place| words[place] = change(&words[place].to_string_lossy()).into());
    !places.is_empty()
}

/// Open MPI refuses `-x` together with its list, and gives a `-x` only to the program that it stands before.
fn for_open_mpi(arguments: &mut Vec<OsString>, has_list: bool, separator: &str, shim: &Shim) {
    if change_values(arguments, |word| word == "mca_base_env_list", |list| exporting(list, separator, shim)) || has_list
    {
        return;
    }
    // A file of programs overrides the options, so `launch.c` sees to it.
    if arguments.iter().any(|word| word == "--app" || word == "-app") {
        return;
    }
    let parts = arguments.split(|word| word == ":").map(|part| {
        let is_exported = |pair: &[OsString]| pair[0] == "-x" && pair[1].to_string_lossy().starts_with(PRELOAD);
        let flag: &[OsString] = if part.windows(2).any(is_exported) { &[] } else { &["-x".into(), PRELOAD.into()] };
        [flag, part].concat()
    });
    *arguments = parts.collect::<Vec<_>>().join(&OsString::from(":"));
}

/// Hydra passes everything on, unless it is told not to.
fn for_hydra(arguments: &mut Vec<OsString>, shim: &Shim) {
    let is_set = change_values(arguments, |word| word == PRELOAD, |own| with_shim(own, shim))
        || arguments.windows(2).any(|pair| pair[0] == "-genv" && pair[1].to_string_lossy().starts_with(PRELOAD));
    let restricts = |word: &OsString| {
        matches!(word.to_string_lossy().trim_start_matches('-'), "genvnone" | "genvlist" | "envnone" | "envlist")
    };
    if !is_set && (arguments.iter().any(restricts) || env::var_os("HYDRA_ENV").is_some()) {
        arguments.splice(..0, ["-genv", PRELOAD, &preload(shim)].map(OsString::from));
    }
}

fn for_slurm(arguments: &mut Vec<OsString>, shim: &Shim) {
    // The program's own arguments are left alone. A job or partition may have the name of a command, such as `test`.
    let takes_name = |word: &OsString| {
        let options = "-A -C -J -e -o -p -q -w --account --constraint --error --job-name --output --partition --qos";
        options.split(' ').any(|option| word == option)
    };
    let is_program = |&at: &usize| (at == 0 || !takes_name(&arguments[at - 1])) && which::which(&arguments[at]).is_ok();
    let end = (0..arguments.len()).find(is_program).unwrap_or(arguments.len());
    let options = &mut arguments[..end];
    let mut is_given = change_values(options, |word| word == "--export", |list| slurm_export(list, shim));
    for option in options {
        if let Some(list) = option.to_str().and_then(|option| option.strip_prefix("--export=")) {
            *option = format!("--export={}", slurm_export(list, shim)).into();
            is_given = true;
        }
    }
    if !is_given {
        let list = env::var("SRUN_EXPORT_ENV").or_else(|_| env::var("SLURM_EXPORT_ENV"));
        arguments.insert(0, format!("--export={}", slurm_export(list.as_deref().unwrap_or("ALL"), shim)).into());
    }
}
