(* Twin of library.lam. Tables and maps are made by functors, to spare OCaml its polymorphic comparison. *)

module Ints = Hashtbl.Make (Int)
module Strings = Hashtbl.Make (String)
module Tree = Map.Make (Int)

let seed = ref 1
let random () = seed := !seed * 48271 mod 2147483647; !seed
let random_float () = (float (random ()) +. 1000.5) /. 1000.0
let mix sum item = (sum * 31 + item) land 0xfffffff
let words = [| "a"; "few"; "short"; "words" |]

let vec size =
  let v = Dynarray.create () in
  for _ = 1 to size do Dynarray.add_last v (random ()) done;
  for i = 1 to size - 1 do Dynarray.set v i (Dynarray.get v i lxor Dynarray.get v (i - 1)) done;
  let sum = ref 0 in
  while not (Dynarray.is_empty v) do sum := mix !sum (Dynarray.pop_last v) done;
  !sum

let map size =
  let m = Ints.create 16 in
  for i = 1 to size do Ints.replace m (random () mod size) i done;
  let sum = ref 0 in
  for _ = 1 to size do sum := !sum + Option.value (Ints.find_opt m (random () mod size)) ~default:0 done;
  for _ = 1 to size / 2 do Ints.remove m (random () mod size) done;
  Ints.fold (fun key value sum -> sum + key + value) m !sum

let map_strings size =
  let keys = Array.init size (fun i -> "key" ^ string_of_int i) and m = Strings.create 16 in
  for i = 1 to size do Strings.replace m keys.(random () mod size) i done;
  Array.fold_left (fun sum key -> sum + Option.value (Strings.find_opt m key) ~default:0) 0 keys

let set size =
  let s = Ints.create 16 in
  for _ = 1 to size do Ints.replace s (random () mod size) () done;
  let found = ref 0 in
  for _ = 1 to size do if Ints.mem s (random () mod size) then incr found done;
  !found + Ints.length s

let tree size =
  let t = ref Tree.empty and sum = ref 0 in
  for i = 1 to size do t := Tree.add (random () mod size) i !t done;
  for key = 1 to size do sum := !sum + Option.value (Tree.find_opt key !t) ~default:0 done;
  for key = 1 to size / 2 do t := Tree.remove key !t done;
  !sum + Tree.cardinal !t

(* OCaml 5.3 has no priority queue, so this is the usual binary heap, on its growable array. *)
let heap size =
  let h : int Dynarray.t = Dynarray.create () in
  let rec rise at item =
    let parent = (at - 1) / 2 in
    if at > 0 && item < Dynarray.get h parent then (Dynarray.set h at (Dynarray.get h parent); rise parent item)
    else Dynarray.set h at item
  in
  let rec sink at item count =
    let left = 2 * at + 1 in
    let child = if left + 1 < count && Dynarray.get h (left + 1) < Dynarray.get h left then left + 1 else left in
    if child < count && Dynarray.get h child < item then (Dynarray.set h at (Dynarray.get h child); sink child item count)
    else Dynarray.set h at item
  in
  for at = 0 to size - 1 do
    let item = random () in
    Dynarray.add_last h item;
    rise at item
  done;
  let sum = ref 0 in
  for count = size - 1 downto 0 do
    sum := mix !sum (Dynarray.get h 0);
    let last = Dynarray.pop_last h in
    if count > 0 then sink 0 last count
  done;
  !sum

let deque size =
  let d = Queue.create () in
  for _ = 1 to size do Queue.push (random ()) d done;
  for _ = 1 to size do Queue.push (Queue.pop d + 1) d done;
  let sum = ref 0 in
  while not (Queue.is_empty d) do sum := mix !sum (Queue.pop d) done;
  !sum

let buffer size =
  let b = Buffer.create 16 in
  for _ = 1 to size do
    Buffer.add_string b words.(random () mod 4);
    Buffer.add_char b ' '
  done;
  String.length (Buffer.contents b)

let random_list size =
  let items = ref [] in
  for _ = 1 to size do items := random () :: !items done;
  !items

let list size =
  let items = random_list size in
  let changed = items |> List.map (fun n -> n / 3) |> List.filter (fun n -> n mod 2 = 0) in
  List.fold_left mix 0 (changed @ List.rev items)

let sort_array size =
  let items = Array.init size (fun _ -> random ()) in
  Array.stable_sort Int.compare items;
  Array.fold_left mix 0 items

let sort_list size = random_list size |> List.stable_sort Int.compare |> List.fold_left mix 0

let join_split size =
  let text = String.concat "," (List.init size (fun _ -> words.(random () mod 4))) in
  List.fold_left (fun sum word -> mix sum (String.length word)) 0 (String.split_on_char ',' text)

let format make size =
  let sum = ref 0 in
  for _ = 1 to size do
    let text = make () in
    sum := !sum + String.length text + Char.code text.[String.length text - 1]
  done;
  !sum

let sentence () =
  let n = random () in
  String.concat "" [ "item "; string_of_int (n mod 1000); " is "; words.(n mod 4); ": "; string_of_int n ]

let parsing make parse =
  let texts = Array.init 1000 (fun _ -> make ()) in
  fun size ->
    let sum = ref 0 in
    for i = 1 to size do sum := mix !sum (parse texts.(i mod 1000)) done;
    !sum

let sum_lines channel = In_channel.fold_lines (fun sum line -> mix sum (String.length line)) 0 channel

let file_lines size =
  let lines = [| "a line"; "another line"; "a line that is a good deal longer"; "the end" |] in
  Out_channel.with_open_bin "lines.txt" (fun output ->
    for _ = 1 to size do
      output_string output lines.(random () mod 4);
      output_char output '\n'
    done);
  let sum = In_channel.with_open_bin "lines.txt" sum_lines in
  Sys.remove "lines.txt";
  sum

let print_lines size =
  for i = 1 to size do
    print_string "line ";
    print_int i;
    print_char '\n'
  done;
  size

let int_text () = string_of_int (random ())
let fixed_text () = Printf.sprintf "%.6f" (random_float ())

let operation = function
  | "vec" -> vec
  | "map" -> map
  | "map_strings" -> map_strings
  | "set" -> set
  | "tree" -> tree
  | "heap" -> heap
  | "deque" -> deque
  | "buffer" -> buffer
  | "list" -> list
  | "sort_array" -> sort_array
  | "sort_list" -> sort_list
  | "join_split" -> join_split
  | "interpolate" -> format sentence
  | "format_int" -> format int_text
  | "format_fixed" -> format fixed_text
  | "parse_int" -> parsing int_text int_of_string
  | "parse_float" -> parsing fixed_text (fun text -> int_of_float (float_of_string text))
  | "file_lines" -> file_lines
  | "print_lines" -> print_lines
  | "read_lines" -> fun _ -> sum_lines stdin
  | name -> invalid_arg name

let () =
  let run = operation Sys.argv.(1) and size = int_of_string Sys.argv.(2) and rounds = int_of_string Sys.argv.(3) in
  let sum = ref 0 in
  for _ = 1 to rounds do sum := mix !sum (run size) done;
  Printf.printf "%d\n" !sum
