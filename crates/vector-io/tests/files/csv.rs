use serde_json::json;
use vector_io::ReadOptions;

use crate::support::*;

pub(crate) const STANDARD_CSV: &str = "name,lat,lon,depth,zip,ok\n\"Saint-Étienne, Loire\",45.5,-4.25,1.5,04200,true\nBé,-3,100.125,2,10001,\n";

#[test]
fn column_types_are_inferred() {
    let actual = to_json_features(&read(STANDARD_CSV));
    assert_eq!(actual[0]["geometry"]["coordinates"], json!([-4.25, 45.5]));
    assert_eq!(
        actual[0]["properties"],
        json!({"name": "Saint-Étienne, Loire", "lat": 45.5, "lon": -4.25, "depth": 1.5, "zip": "04200", "ok": true})
    );
    assert_eq!(
        actual[1]["properties"],
        json!({"name": "Bé", "lat": -3.0, "lon": 100.125, "depth": 2.0, "zip": "10001", "ok": null})
    );
}

#[test]
fn dialects_and_encodings_give_same_features() {
    let european = "name;lat;lon;depth;zip;ok\nSaint-Étienne, Loire;45,5;-4,25;1,5;04200;TRUE\nBé;-3;100,125;2;10001;\n";
    let texts = [
        format!("\u{feff}{}", STANDARD_CSV.replace('\n', "\r\n")),
        STANDARD_CSV.replace('\n', "\r"),
        STANDARD_CSV.replace('\n', ",\n,,,,,,\n\n"),
        STANDARD_CSV.replace(",lat,lon,", ", lat , lon ,"),
        format!("Sites by latitude, longitude\n\nMade in May,,,\n{STANDARD_CSV}"),
        STANDARD_CSV.replace("45.5,-4.25", "45°30′N,4° 15' W"),
        format!("```csv\n{STANDARD_CSV}```\n"),
        european.into(),
        format!("sep=;\n{european}"),
        european.replace(';', "\t"),
    ];
    let utf16: Vec<u8> =
        format!("\u{feff}{STANDARD_CSV}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1: Vec<u8> = STANDARD_CSV.chars().map(|character| character as u8).collect();
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16, latin1]) {
        assert_eq!(
            to_json_features(&read(&bytes)),
            to_json_features(&read(STANDARD_CSV)),
            "{}",
            String::from_utf8_lossy(&bytes)
        );
    }
}

#[test]
fn thousands_separator_is_inferred_from_coordinates() {
    let parse_value = |text: &str| to_json_features(&read(text))[0]["properties"]["n"].take();
    assert_eq!(parse_value("x,y,n\n1.5,2,\"1,234\""), json!(1234));
    assert_eq!(parse_value("x;y;n\n1,5;2;1,234"), json!(1.234));
    assert_eq!(parse_value("x;y;n\n1,5;2;-1.234.567,5"), json!(-1_234_567.5));
    assert_eq!(parse_value("x;y;n\n1;2;1 234,5"), json!(1234.5));
    assert_eq!(parse_value("x,y,n\n1.5,2,\"12,34\""), json!("12,34"));
}

#[test]
fn coordinate_columns_are_detected_or_specified() {
    for header in [
        "LATITUDE,LONGITUDE",
        "Lat (deg),Long (deg)",
        "stop_lat,stop_lon",
        "decimalLatitude,decimalLongitude",
        "Y,X",
    ] {
        assert_eq!(
            read(format!("{header}\n1,2")).geometries().coordinates(),
            [[2.0, 1.0]],
            "{header}"
        );
    }
    let trips = "from_lat,from_lon,to_lat,to_lon\n1,2,3,4";
    assert!(get_read_error(trips).contains("--columns"));
    let options =
        ReadOptions { columns: vec!["to_lon".into(), "TO_LAT".into()], ..ReadOptions::default() };
    assert_eq!(
        vector_io::read(trips.as_bytes(), "in", &options).unwrap().geometries().coordinates(),
        [[4.0, 3.0]]
    );
}

pub(crate) const WKT_CSV: &str = r#"id,WKT
1,"POLYGON ((0 0, 1 0, 1 1, 0 0))"
2,"multipoint z (1.5 2 30, (3 4 -5.25))"
3,POINT EMPTY
4,"SRID=4326;GEOMETRYCOLLECTION(POINT M(10 50 7))"
5,000000000140240000000000004049000000000000
"#;

#[test]
fn wkt_and_wkb_columns_are_parsed() {
    let dataset = read(WKT_CSV);
    let geometries = create_all_geometries();
    let expected = [
        create_triangle(),
        geometries[2].clone(),
        geometries[1].clone(),
        json!({"type": "GeometryCollection", "geometries": [create_point()]}),
        create_point(),
    ];
    let expected: Vec<_> = expected
        .into_iter()
        .zip(1..)
        .map(|(geometry, id)| create_feature(geometry, json!({"id": id})))
        .collect();
    assert_eq!(to_json_features(&dataset), json!(expected));
    assert_eq!(dataset.notices(), ["in: left out the measures (M) of 1 position"]);
}

#[test]
fn invalid_rows_give_warning_or_error() {
    let dataset = read("lon,lat\r\n1,2\r\n\r\nNA,3\r\n");
    assert_eq!(
        (dataset.len(), dataset.notices()),
        (2, &["in: kept 1 row with no position, the first on line 4".to_owned()][..])
    );
    assert_eq!(get_read_error("lon,lat\n1,2\n3,north"), "in: line 3: \"north\" is not a latitude");
    assert!(get_read_error("lon,lat\n1,2\n1,5,2,5").starts_with("in: line 3: the row has 4 cells"));
    assert!(
        get_read_error("lon,lat,name\n1,2,\"a\n3,4,b\n").starts_with("in: line 2: a quote opens")
    );
    assert!(
        get_read_error("lon,lat\n1,2\n\n35,139")
            .starts_with("in: line 4, feature 1: latitude 139.0 is past a pole")
    );
}

#[test]
fn totals_row_is_skipped_but_feature_named_total_is_read() {
    let rows = "name,lon,lat,n\nTotal,1,2,3\nSumatra,,,4\n";
    for total in ["Total,,,7", "Grand Total:,,,7.5", ",TOTAL,,2 rows"] {
        let dataset = read(format!("{rows}{total}\n"));
        assert_eq!(to_json_features(&dataset), to_json_features(&read(rows)));
        assert_eq!(dataset.len(), 2);
        assert_eq!(dataset.notices()[0], "in: left out 1 row of totals, the first on line 4");
    }
    let data_rows = "name,lon,lat\nA,1,2\nB,3,4\n";
    assert_eq!(
        ["Total,4,6", "Total,4,7"].map(|last| read(format!("{data_rows}{last}")).len()),
        [2, 3]
    );
}

#[test]
fn units_row_is_skipped() {
    for (base_csv, units) in [
        (STANDARD_CSV, ",-,-,-,-,"),
        (STANDARD_CSV, "text,degrees_north,degrees_east,fathoms,,"),
        (STANDARD_CSV, ",,,(m),,"),
        ("geometry,area\nPOINT (1 2),3\n", "-,ha"),
    ] {
        let dataset = read(base_csv.replacen('\n', &format!("\n{units}\n"), 1));
        assert_eq!(to_json_features(&dataset), to_json_features(&read(base_csv)));
        assert_eq!(dataset.notices(), ["in: left out the row of units on line 2"]);
    }
    assert_eq!(read("name,lon,lat\nAtlantis,-,-\nRome,12,42").len(), 2);
}
