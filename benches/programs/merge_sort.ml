(* Twin of merge_sort.lam. *)

let rec merge (a : int list) b =
  match a, b with
  | [], rest | rest, [] -> rest
  | x :: xs, y :: ys -> if x <= y then x :: merge xs b else y :: merge a ys

let rec merge_pairs = function
  | a :: b :: rest -> merge a b :: merge_pairs rest
  | runs -> runs

let rec merge_all = function [] -> [] | [ sorted ] -> sorted | runs -> merge_all (merge_pairs runs)
let sort items = merge_all (List.map (fun item -> [ item ]) items)

let () =
  let count = int_of_string Sys.argv.(1) and rounds = int_of_string Sys.argv.(2) in
  let seed = ref 1 and checksum = ref 0 in
  for _ = 1 to rounds do
    let items = ref [] in
    for _ = 1 to count do
      seed := !seed * 48271 mod 2147483647;
      items := !seed :: !items
    done;
    checksum := List.fold_left (fun sum item -> (sum * 31 + item) mod 1000000007) !checksum (sort !items)
  done;
  Printf.printf "%d\n" !checksum
