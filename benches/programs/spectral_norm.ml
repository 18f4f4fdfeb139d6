(* Twin of examples/spectral_norm.lam. *)

let entry row column = 1.0 /. float ((row + column) * (row + column + 1) / 2 + row + 1)

let multiply v product =
  let last = Array.length v - 1 in
  for i = 0 to last do
    let sum = ref 0.0 in
    for j = 0 to last do sum := !sum +. entry i j *. v.(j) done;
    product.(i) <- !sum
  done

let multiply_transposed v product =
  let last = Array.length v - 1 in
  for i = 0 to last do
    let sum = ref 0.0 in
    for j = 0 to last do sum := !sum +. entry j i *. v.(j) done;
    product.(i) <- !sum
  done

let dot a b =
  let sum = ref 0.0 in
  for i = 0 to Array.length a - 1 do sum := !sum +. a.(i) *. b.(i) done;
  !sum

let () =
  let size = int_of_string Sys.argv.(1) in
  let u = Array.make size 1.0 and v = Array.make size 0.0 and between = Array.make size 0.0 in
  for _ = 1 to 10 do
    multiply u between;
    multiply_transposed between v;
    multiply v between;
    multiply_transposed between u
  done;
  Printf.printf "%.9f\n" (sqrt (dot u v /. dot v v))
