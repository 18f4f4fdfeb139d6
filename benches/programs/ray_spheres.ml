(* Twin of ray_spheres.lam. *)

type vector = { x : float; y : float; z : float }
type sphere = { centre : vector; radius : float }

let add a b = { x = a.x +. b.x; y = a.y +. b.y; z = a.z +. b.z }
let subtract a b = { x = a.x -. b.x; y = a.y -. b.y; z = a.z -. b.z }
let scale a k = { x = a.x *. k; y = a.y *. k; z = a.z *. k }
let dot a b = a.x *. b.x +. a.y *. b.y +. a.z *. b.z
let unit a = scale a (1.0 /. sqrt (dot a a))
let far = 1e30

let[@inline] distance_to s origin direction =
  let offset = subtract s.centre origin in
  let along = dot offset direction in
  let inside = along *. along -. dot offset offset +. s.radius *. s.radius in
  if inside < 0.0 then far
  else
    let distance = along -. sqrt inside in
    if distance > 1e-6 then distance else far

let rec trace scene origin direction bounces =
  let nearest = ref far and hit = ref (-1) in
  for i = 0 to Array.length scene - 1 do
    let distance = distance_to scene.(i) origin direction in
    if distance < !nearest then begin
      nearest := distance;
      hit := i
    end
  done;
  if !hit < 0 || bounces = 0 then scale { x = 0.5; y = 0.7; z = 1.0 } (0.5 +. 0.5 *. direction.y)
  else
    let point = add origin (scale direction !nearest) in
    let normal = unit (subtract point scene.(!hit).centre) in
    let mirrored = subtract direction (scale normal (2.0 *. dot direction normal)) in
    let own = scale (add normal { x = 1.0; y = 1.0; z = 1.0 }) 0.2 in
    add own (scale (trace scene point mirrored (bounces - 1)) 0.6)

let () =
  let size = int_of_string Sys.argv.(1) in
  let scene = Array.init 16 (fun i ->
    { centre = { x = float (i mod 4) -. 1.5; y = float (i / 4) -. 1.5; z = 4.0 +. 0.3 *. float (i mod 3) };
      radius = 0.45 }) in
  let eye = { x = 0.0; y = 0.0; z = 0.0 } in
  let total = ref eye in
  for row = 0 to size - 1 do
    for column = 0 to size - 1 do
      let direction = unit { x = float column /. float size -. 0.5; y = float row /. float size -. 0.5; z = 1.0 } in
      total := add !total (trace scene eye direction 4)
    done
  done;
  let mean = scale !total (1.0 /. float (size * size)) in
  Printf.printf "%.6f %.6f %.6f\n" mean.x mean.y mean.z
