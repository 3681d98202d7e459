//! The example's CSV reader, on files as people save them.

#[path = "../../../examples/information/columns.rs"]
mod columns;

use clap::Parser;

#[derive(Parser)]
struct Options {
    #[command(flatten)]
    format: columns::Format,
}

fn read(file: &[u8], options: &str, wanted: [&str; 2]) -> Result<Vec<Vec<f64>>, String> {
    let options = Options::parse_from(["information"].into_iter().chain(options.split_whitespace()));
    columns::read(file, &options.format, &wanted)
}

#[test]
fn other_forms_give_the_same_numbers() {
    let cases: [(&[u8], &str, [&str; 2]); 9] = [
        (b"a,b,c;d\n1.5,-2,1;2\n3,40,3;4\n", "--delimiter ,", ["a", "b"]),
        (b"a,b,c\n1.5,-2,\"flat 3,\n12,\nLeeds\"\n3,40,5\" wide; or so\n", "", ["a", "b"]),
        (b"a,A,B\n1.5,,-2\n3,x,4e1\n", "", ["a", "b"]),
        (b"\xef\xbb\xbfa,b\r\n1.5,-2\r\n\r\n,\r\n3,40", "", ["a", "2"]),
        (b"b , \"caf\xe9\",a\n-2,\"x,\ny\",\"1.5\"\n +40 ,\xe9,3\n", "", ["a", "b"]),
        (b"a;b\n1,5;-2\n3;40,0\n", "--delimiter ; --decimal-comma", ["a", "b"]),
        (b"1.5\t-2\n3\t40\n", "--delimiter tab --no-header", ["1", "2"]),
        (b"Results\n\na,b\n1.5,-2\n3,40\n", "--skip 1", ["a", "b"]),
        (b"1,0\n-2,1.5\n40,3\n", "--no-header --skip 1", ["2", "1"]),
    ];
    for (file, options, wanted) in cases {
        assert_eq!(
            read(file, options, wanted),
            Ok(vec![vec![1.5, 3.0], vec![-2.0, 40.0]]),
            "{}",
            file.escape_ascii()
        );
    }
}

#[test]
fn what_cannot_be_read_is_named() {
    let cases: [(&[u8], &str, [&str; 2], &str); 21] = [
        (b"\n", "", ["a", "b"], "there are no rows"),
        (b"\xff\xfea\0,\0b\0", "", ["a", "b"], "not UTF-8"),
        (b"a b\n1 2\n", "", ["a", "b"], "line 1 has 1: [\"a b\"]"),
        (b"a;b\n1;2\n", "", ["a", "b"], "add --delimiter ';'"),
        (b"1,5;2,5\n3,5;4,5\n", "--no-header", ["1", "3"], "add --delimiter ';', and --decimal-comma"),
        (b"rain, mm\tflow, l\n1,5\t2,5\n", "", ["1", "3"], "add --delimiter tab"),
        (b"a;b\n1,5;2\n", "--delimiter ;", ["a", "b"], "add --decimal-comma"),
        (b"a,b\n1,5,2,5\n", "", ["a", "b"], "needs --decimal-comma, and quotes"),
        (b"a,b,c\n1,2,x\n3,4,\"y\n5,6,z\n", "", ["a", "b"], "line 3 opens a quote"),
        (b"c,a,b\n\"x,1,2\n\"y\",3,4\nz,5,6\n", "", ["a", "b"], "line 2 opens a quote"),
        (b"a,b,\"c\r1,2,x\r3,4,\"y\"\r5,6,z\r", "", ["a", "b"], "line 1 opens a quote"),
        (b"\"Title\n1,2\n\"3\",4\n5,6\n", "--skip 1 --no-header", ["1", "2"], "line 1 opens a quote"),
        (b"a,b\n1,2\n", "", ["0", "1"], "numbered from 1"),
        (b"a,b,a\n1,2,3\n", "", ["a", "b"], "columns 1 and 3 are both \"a\""),
        (b"1.5,2\n3,4\n", "", ["1", "2"], "add --no-header"),
        (b"a,b\n1,2\n1,5,2\n", "", ["a", "b"], "line 3 has 3 fields"),
        (b"a,b\r\n1,2\r\n3,\r\n", "", ["a", "b"], "line 3, column \"b\": \"\" is not a finite number"),
        (b",a,b\nx,1,2\ny,3,4\nTotal,4,6\n,,\n", "", ["a", "b"], "line 4 looks like a summary"),
        (b"a,b\n\n1,NaN\n", "", ["a", "b"], "line 3, column \"b\": \"NaN\" is not"),
        (b"a,b\n\"1,234\",2\n", "", ["a", "b"], "add --decimal-comma"),
        (
            b"a;b\n1.234;2\n",
            "--delimiter ; --decimal-comma",
            ["a", "b"],
            "\"1.234\" is not a finite number with",
        ),
    ];
    for (file, options, wanted, expected) in cases {
        let message = read(file, options, wanted).unwrap_err();
        assert!(message.contains(expected), "found {message:?}, expected {expected:?}");
    }
}
