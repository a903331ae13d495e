use std::fs;

use cosym_core::files::*;

#[test]
fn gzip_is_transparent() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("deep/s420.1.Bench.GZ");
    save(&path, |out| Ok(out.write_all(b"text")?)).unwrap();
    assert_eq!(fs::read(&path).unwrap()[..2], [0x1f, 0x8b]);
    assert_eq!(load(&path).unwrap().text(), "text");
    assert_eq!((stem(&path), extension(&path).as_str()), ("s420.1", "bench"));
}

#[test]
fn a_failed_write_leaves_the_old_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.txt");
    fs::write(&path, "old").unwrap();
    let outcome = save(&path, |out| {
        out.write_all(b"new")?;
        anyhow::bail!("stopped halfway")
    });
    assert!(outcome.is_err());
    assert_eq!(fs::read_to_string(&path).unwrap(), "old");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}
