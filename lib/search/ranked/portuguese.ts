// What search knows about Portuguese.
import { wordGroups, wordSet } from "./word-lists.js";

export const PORTUGUESE_STOP_WORDS: Set<string> = wordSet(`
  a ao aonde aos aquela aquele aquilo as ate com como da das de dela dele do dos e ela elas ele eles em entao entre era
  essa esse esta estao estamos estava estavam estavamos este estou eu foi foram gente ha isso isto ja la mais mas me
  mesmo meu meus minha minhas na nas nessa nesse no nos nossa nosso num numa o onde os ou para pela pelo por porque pra
  quais qual quando quanto quantos que quem se ser seu sobre sua tava tem tinha um uma voce`);

/** A question made of these and stop words alone asks for the latest work. */
export const PORTUGUESE_ACTIVITY_WORDS: Set<string> = wordSet(`
  aconteceu acontecendo andamento anterior antes coisa continuar faltava fazendo fazer fazia faziamos feito fez ficamos
  ficou fiz fizemos mexendo mexi paramos parei parou recentemente retomar sessao tarefa trabalhamos trabalhando
  trabalhei trabalho ultima ultimo vez`);

/** Plural endings, each with its singular. */
const PLURALS = wordGroups("oes ao|aes ao|ais al|eis el|eis il|ois ol|ns m");
const ENDING = /(?:[aei](?:mos|ndo|ram|r)|[ai]d[ao]s?|avam?|[ai]am|ou|ei|[ei]u|[ae]m|[aeo]s?|i|s)$/;
const MIN_STEM_CHARACTERS = 3;

/** The singular of a plural that is not made with "s" alone, and the reverse. */
export function portuguesePlurals(word: string): string[] {
  return PLURALS.flatMap(([plural = "", singular = ""]) => {
    if (word.length <= plural.length + 1) return [];
    if (word.endsWith(plural)) return word.slice(0, -plural.length) + singular;
    return word.endsWith(singular) ? word.slice(0, -singular.length) + plural : [];
  });
}

/** What the forms of a word share: `corrig` for `corrigimos` and `corrigido`. */
export function portugueseStem(word: string): string {
  const stems = [word.replace(/(?:ac(?:ao|oes)|[ai]mentos?)$/, ""), word.replace(/oes$/, "ao").replace(ENDING, "")];
  return stems.find((stem) => stem !== word && stem.length >= MIN_STEM_CHARACTERS) ?? word;
}

/** The everyday words of programming: some Portuguese ones, a colon, and the English for them. */
const GLOSSARY = `
  abrir : open|aceitar : accept|acessar acesso : access|achar encontrar : find|acontecer : happen|
  adicionar acrescentar : add|agendar : schedule|agente : agent|agradecer : thank|agrupar : group|ajuda ajudar : help|
  ajustar : adjust|aleatorio : random|altura : height|ambiente : environment|aninhado : nested|anterior : previous|
  antes : before|antigo velho : old|apagar excluir deletar : delete|aparecer : show appear|aplicativo : app|
  aprovar : approve|armazenar guardar : store|arquivo : file|arvore : tree|assinar : sign|assinatura : signature|
  atalho : shortcut|ativar habilitar : enable|atraso : delay|atual : current|atualizar atualizacao : update|
  aumentar : increase|autenticacao autenticar : authentication auth|aviso avisar : warning|baixar : download|
  banco : database|barra : bar slash|biblioteca : library|bloco : block|bloquear : block|botao : button|
  buscar busca procurar pesquisar : search|cabecalho : header|cadastro cadastrar registrar : register signup|
  camada : layer|caminho : path|campo : field|cancelar : cancel|carregar : load|carrinho : cart|chamar chamada : call|
  chave : key|cliente : client customer|cobertura : coverage|codigo : code|colar : paste|coluna : column|
  comando : command|comecar iniciar inicio : start|comentario : comment|compactar comprimir : compress|
  comparar : compare|compartilhar : share|compilar : compile build|comportamento : behavior|
  conexao conectar : connect|conferir verificar checar : check|configuracao configurar : config settings|
  confirmacao confirmar : confirm|conflito : conflict|consertar corrigir correcao arrumar : fix|consulta : query|
  conta : account|contar contagem : count|conteudo : content|continuar : continue|conversa : conversation|
  copiar : copy|cor : color|cortar : truncate|criar : create|criptografar criptografia : encrypt|curto : short|
  custo : cost|dados : data|data : date|dependencia : dependency|depois : after|depurar : debug|
  desativar desligar desabilitar : disable|descartar : discard|descricao descrever : description|
  desempenho : performance|desenvolvedor : developer|desfazer : undo|desinstalar : uninstall|detalhe : detail|
  dica : hint tip|diferenca : diff difference|dividir separar : split|dois duas : two|
  duplicado duplicar repetido repetir : duplicate repeat|editar : edit|endereco : address|entrada : input|
  enviar mandar : send|equipe : team|errado : wrong|erro : error|escolher : choose select|
  esconder ocultar : hide hidden|escopo : scope|escrever gravar : write|espaco : space|esperar : wait|
  esquema : schema|estado : state|estilo : style|estrategia : strategy|estrutura : structure|etapa passo : step|
  evitar impedir : prevent avoid|exemplo : example|exibir mostrar : show|explicar explicacao : explain|
  extrair : extract|falha falhar : fail|faltar : missing|fechar : close|ferramenta : tool|fila : queue|
  filtro filtrar : filter|fim final : end|fluxo : flow|fonte : source font|forcar : force|formulario : form|
  frase : sentence|funcao : function|funcionar : work|gancho : hook|gerar : generate|grande : large|
  historico : history|hora horario tempo : time|idioma : language|ignorar pular : ignore skip|igual : same|
  imagem : image|implantar publicar : deploy publish|imprimir : print|incluir : include|indice : index|
  instalar instalacao : install|instavel : flaky|janela : window|jeito maneira : way|
  juntar unir mesclar unificar : merge|lancar lancamento : release|largura : width|lento lentidao demorar : slow|
  ler leitura : read|licenca : license|ligar : enable link|limite limitar : limit|limpar limpeza : clean|linha : line|
  listar lista : list|longo : long|lugar : place|manter preservar : keep preserve|maquina : machine|marcar : mark|
  mascarar : mask redact|medir : measure|meio : mid middle|melhorar : improve|memoria : memory|
  mensagem mensagens : message|mesmo : same|migracao migrar : migration|modelo : model template|modo : mode|
  mover : move|mudar mudanca alterar alteracao : change|navegador : browser|nivel : level|nome : name|nota : note|
  novo : new|numero : number|nuvem : cloud|obrigatorio : required|opcao : option|ordem ordenar : sort order|
  orfao : orphan|pacote : package|padrao : default pattern|pagamento : payment|pagina : page|painel : dashboard|
  palavra : word|paralelo : parallel|parar : stop|pasta diretorio : folder directory|pedido requisicao : request|
  pendente : pending|pequeno : small|perder : lose lost|perfil : profile|pergunta perguntar : ask question|
  permissao : permission|permitir : allow|pessoa : person people|plano : plan|ponto : point|porta : port|
  preco : price|primeiro : first|projeto : project|proximo : next|quebrar : break broken|raiz : root|ramo : branch|
  rapido : fast|rascunho : draft|receber : receive|recuperar : recover|recurso funcionalidade : feature resource|
  rede : network|refatorar refatoracao : refactor|regra : rule|reiniciar : restart reset|relatorio : report|
  remoto : remote|renomear : rename|repositorio : repository repo|resposta responder : response reply|
  restaurar : restore|resumo resumir : summary|retomar : resume|reverter : revert|revisar revisao : review|
  rodape : footer|rodar executar : run|rota : route|saida : output|sair : exit|salvar : save|segredo : secret|
  seguido : consecutive|seguranca : security|sem : without|senha : password|separado : separate|servidor : server|
  sessao : session|simplificar : simplify|sincronizar : sync|sistema : system|sobrescrever : overwrite|
  sugerir sugestao : suggest|sumir : disappear missing|suporte suportar : support|tabela : table|tamanho : size|
  tarefa : task|tela : screen|temporario : temporary temp|tentar tentativa : retry|terminar encerrar : end finish|
  teste testar : test|texto : text|tipo : type|tirar remover retirar : remove|titulo : title|traduzir : translate|
  transcricao : transcript|travar : hang lock|trocar substituir : replace switch|turno : turn|ultimo : last|
  unico : single unique|usar uso : use|usuario : user|validar validacao : validate|valor : value|variavel : variable|
  varios : multiple|vazamento vazar : leak|vazio : empty|versao : version|vezes : times|voltar : back revert`;

let translations: Map<string, string[]> | undefined;

/** English words for any form of a Portuguese one. */
export function translationsOf(word: string): string[] {
  if (!translations) {
    translations = new Map();
    for (const entry of wordGroups(GLOSSARY)) {
      const english = entry.slice(entry.indexOf(":") + 1);
      for (const stem of entry.slice(0, entry.indexOf(":")).map(portugueseStem))
        translations.set(stem, [...(translations.get(stem) ?? []), ...english]);
    }
  }
  return translations.get(portugueseStem(word)) ?? [];
}
