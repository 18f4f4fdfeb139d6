(* Twin of parallel_map.lam. A domain for each core takes the next job. *)

type tree = Leaf | Node of tree * int * tree

let rec insert t key =
  match t with
  | Leaf -> Node (Leaf, key, Leaf)
  | Node (left, k, right) when key < k -> Node (insert left key, k, right)
  | Node (left, k, right) when key > k -> Node (left, k, insert right key)
  | _ -> t

let rec keys t after = match t with Leaf -> after | Node (left, k, right) -> keys left (k :: keys right after)

let run seed size =
  let versions = ref [] and t = ref Leaf and seed = ref seed in
  for i = 1 to size do
    seed := ((!seed * 1103515245) + 12345) land 0x7fffffff;
    t := insert !t (!seed lsr 8);
    if i mod 100 = 0 then versions := !t :: !versions
  done;
  let add sum key = ((sum * 31) + key) land 0xffffff in
  List.fold_left (fun sum version -> List.fold_left add sum (keys version [])) 0 !versions

let () =
  let jobs = int_of_string Sys.argv.(1) and size = int_of_string Sys.argv.(2) in
  let sums = Array.make jobs 0 and next = Atomic.make 0 in
  let rec work () =
    let i = Atomic.fetch_and_add next 1 in
    if i < jobs then (
      sums.(i) <- run i size;
      work ())
  in
  let others = List.init (Domain.recommended_domain_count () - 1) (fun _ -> Domain.spawn work) in
  work ();
  List.iter Domain.join others;
  Printf.printf "%d\n" (Array.fold_left ( + ) 0 sums)
